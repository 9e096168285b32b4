"""A live stream on one thread, beside detecting and running Savchenko's network on every frame."""

from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import cv2
import psutil

from benchmarks import clips, testsets
from benchmarks.results import Rows
from benchmarks.savchenko import Savchenko
from edge_runtime import stream
from edge_runtime.arrays import Pixels
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.registry import make_detector
from edge_runtime.photo.picture import Picture

CLIP_BYTES = clips.CYCLE * clips.WIDTH * clips.HEIGHT * 3
PAIRS, LONG_RUN = 30, 100_000  # of strangers who cross; frames


def measure(root: Path, savchenko: Path) -> Rows:
    cropper, peer, pairs = FaceCropper(), Savchenko(savchenko), testsets.lfw(root)
    clip = _clip()
    strangers = [
        [clips.head_of(pairs.paths[n], cropper) for n in two] for two in pairs.places[~pairs.matching][::100][:PAIRS]
    ]
    columns = {}
    for detector in ("full", "short"):
        results = [clips.switches(f.faces for f in stream(clips.crossing(two), detector=detector)) for two in strangers]
        columns[detector] = {
            **_rates(clip, detector, peer),
            f"identity switches in {2 * PAIRS} crossings": sum(changes for changes, _ in results),
            "faces seen while apart, %": round(100 * sum(seen for _, seen in results) / PAIRS, 1),
        }
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        columns["full"] |= pool.submit(memory).result()
    return [
        {"measure": name, **{title: each.get(name, "") for title, each in columns.items()}} for name in columns["full"]
    ]


def memory() -> dict[str, float]:
    """For a process of its own, in which growth cannot hide in memory that was freed before."""
    cv2.setNumThreads(1)
    clip = _clip()
    return {
        f"MB at frame {frame.number + 1:,}, less the clip": round(
            (psutil.Process().memory_info().rss - CLIP_BYTES) / 1e6, 1
        )
        for frame in stream(islice(cycle(clip), LONG_RUN))
        if frame.number + 1 in (1000, LONG_RUN)
    }


def _clip() -> list[Pixels]:
    return list(
        clips.crossing([clips.head_of(clips.ALBUM / f"{name}.jpg", FaceCropper()) for name in ("biden", "collins")])
    )


def _rates(clip: list[Pixels], detector: str, peer: Savchenko) -> dict[str, float]:
    finder, frames = make_detector(detector), stream(cycle(clip), detector=detector)

    def every_frame() -> None:
        for pixels in clip:
            for face in finder.detect(Picture(pixels)):
                peer.describe_in(pixels, face)

    ms = interleaved({"kinlens": lambda: list(islice(frames, len(clip))), "the peer": every_frame}, rounds=3)
    rates = {f"frames a second: {name}": round(1000 * len(clip) / each) for name, each in ms.items()}
    return {**rates, "times the rate": round(ms["the peer"] / ms["kinlens"], 1)}
