"""Measure a live stream on one thread, beside detecting and running Savchenko's network on every frame."""

from itertools import cycle, islice
from pathlib import Path

import cv2
import psutil

from benchmarks.data import clips, testsets
from benchmarks.data.photos import EXAMPLE_ALBUM
from benchmarks.peers.savchenko import Savchenko
from benchmarks.report.results import Rows
from benchmarks.speed.processes import in_new_process
from edge_runtime import stream
from edge_runtime.arrays import Pixels
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.registry import make_detector
from edge_runtime.photo.picture import Picture

ROUNDS = 3  # Each is a whole cycle of the clip.
STRANGER_PAIRS = 30  # Each pair crosses twice.
PAIR_STEP = 100  # LFW's list is in order of name, so the pairs are taken this far apart.
MEMORY_FRAMES = (1000, 100_000)  # The memory is read after each of these counts. A leak would show between them.


def measure(root: Path, savchenko: Path) -> Rows:
    """Return a row for each measure, with a column for each MediaPipe detector."""
    peer = Savchenko(savchenko)
    clip = _example_clip()
    strangers = _heads_of_strangers(root)
    full = _frame_rates(clip, "full", peer) | _tracking(strangers, "full")
    short = _frame_rates(clip, "short", peer) | _tracking(strangers, "short")
    full |= in_new_process(_memory)
    return [{"measure": name, "full": full[name], "short": short.get(name, "")} for name in full]


def _example_clip() -> list[Pixels]:
    cropper = FaceCropper()
    heads = [clips.head_of(EXAMPLE_ALBUM / name, cropper) for name in ("biden.jpg", "collins.jpg")]
    return list(clips.crossing(heads))


def _heads_of_strangers(root: Path) -> list[list[Pixels]]:
    cropper = FaceCropper()
    lfw = testsets.lfw(root)
    pairs = lfw.places[~lfw.matching][::PAIR_STEP][:STRANGER_PAIRS]
    return [[clips.head_of(lfw.paths[place], cropper) for place in pair] for pair in pairs]


def _frame_rates(clip: list[Pixels], detector: str, peer: Savchenko) -> dict[str, float]:
    frames = stream(cycle(clip), detector=detector)
    peer_detector = make_detector(detector)

    def run_kinlens() -> None:
        list(islice(frames, len(clip)))

    def run_peer() -> None:
        for pixels in clip:
            for face in peer_detector.detect(Picture(pixels)):
                peer.describe_in(pixels, face)

    ms = interleaved({"kinlens": run_kinlens, "peer": run_peer}, ROUNDS)
    return {
        "frames a second: kinlens": round(1000 * len(clip) / ms["kinlens"]),
        "frames a second: the peer": round(1000 * len(clip) / ms["peer"]),
        "times the rate": round(ms["peer"] / ms["kinlens"], 1),
    }


def _tracking(strangers: list[list[Pixels]], detector: str) -> dict[str, float]:
    scores = []
    for heads in strangers:
        frames = stream(clips.crossing(heads), detector=detector)
        scores.append(clips.switches(frame.faces for frame in frames))
    return {
        f"identity switches in {2 * STRANGER_PAIRS} crossings": sum(score.switches for score in scores),
        "faces seen while apart, %": round(100 * sum(score.seen for score in scores) / STRANGER_PAIRS, 1),
    }


def _memory() -> dict[str, float]:
    """Return this process's resident megabytes at each of `MEMORY_FRAMES`."""
    cv2.setNumThreads(1)
    clip = _example_clip()
    clip_bytes = sum(pixels.nbytes for pixels in clip)
    figures = {}
    for frame in stream(islice(cycle(clip), max(MEMORY_FRAMES))):
        count = frame.number + 1
        if count in MEMORY_FRAMES:
            used = psutil.Process().memory_info().rss - clip_bytes
            figures[f"MB at frame {count:,}, less the clip"] = round(used / 1e6, 1)
    return figures
