"""Time each stage on this device."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edge_runtime.arrays import Floats
from edge_runtime.device.samples import PORTRAIT, camera_picture
from edge_runtime.device.system import Throttling, describe_device
from edge_runtime.device.timing import Jobs, timings
from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import align
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.detectors.registry import make_detector
from edge_runtime.faces.tracking.live import LiveTracker
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.model import NamedModel
from edge_runtime.parallel import core_count
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture

TIERS = ("default", "fast")
WARM_UP, COLD_STARTS, CLIP = 2, 3, 30  # rounds; new processes; frames that are timed together
COLD_START = """
import sys
from edge_runtime import FaceAnalyzer
FaceAnalyzer(int(sys.argv[2]), delegate=sys.argv[3] or None).analyze(sys.argv[1])
from edge_runtime.device.system import peak_megabytes
print(peak_megabytes() or 0)
"""


@dataclass(frozen=True)
class Timing:
    stage: str
    threads: int
    backend: str
    median_ms: float
    p95_ms: float
    first_ms: float  # before any warm-up
    runs: int
    peak_mb: int | None
    throttled: bool | None
    device: str


def bench(threads: Sequence[int] = (), delegates: Sequence[str] = (), runs: int = 20) -> Iterator[Timing]:
    """By default on one thread and on all cores. A delegate is timed on the stages that it takes part in."""
    for delegate in delegates:  # fail before the long part
        FaceAnalyzer(delegate=delegate)
    with TemporaryDirectory() as scratch:
        camera_picture(PORTRAIT, 12).save(large := Path(scratch, "large.jpg"), quality=92)
        photos = {"0.3 MP": PORTRAIT, "12 MP": large}
        for thread_count in dict.fromkeys(threads or (1, core_count())):
            for backend in (None, *delegates):
                yield from _measure(photos, thread_count, backend, runs)


def _measure(photos: dict[str, Path], threads: int, delegate: str | None, runs: int) -> Iterator[Timing]:
    heat, device = Throttling(), describe_device()

    def timing(stage: str, times: Floats, warm_up: int, peak: int | None = None) -> Timing:
        median, high = np.percentile(times[warm_up:], (50, 95)).tolist()
        first, kept = float(times[0]), len(times) - warm_up
        return Timing(stage, threads, delegate or "cpu", median, high, first, kept, peak, heat.seen, device)

    stages = _stages(photos, threads, delegate)
    times = timings({**stages, "heat": heat.check}, WARM_UP + runs)
    yield from (timing(stage, times[stage] / (CLIP if stage.startswith("stream") else 1), WARM_UP) for stage in stages)
    for size, photo in photos.items():
        peaks: list[int] = []
        (starts,) = timings(
            {size: partial(_start_cold, photo, threads, delegate, peaks)}, min(COLD_STARTS, runs)
        ).values()
        heat.check()
        yield timing(f"cold start: {size}", starts, 0, max(peaks) or None)


def _stages(photos: dict[str, Path], threads: int, delegate: str | None) -> Jobs:
    analyzer = FaceAnalyzer(threads, delegate=delegate)
    follower, clock = LiveTracker(FaceAnalyzer(threads, "fast", "full", delegate)), count()
    scene = np.pad(Photo(PORTRAIT).pixels()[:480], ((0, 0), (0, 128 + CLIP), (0, 0)), "edge")
    clip = [np.ascontiguousarray(scene[:, abs(CLIP - 2 * n) :][:, :640]) for n in range(CLIP)]  # a pan, there and back
    frame = Picture(clip[0])
    face, crop = analyzer.cropper.crop(frame)[0]
    parts: Jobs = {
        **{f"decode: {size}": partial(_decode, photo) for size, photo in photos.items()},
        **{
            f"detect: {name}": partial(make_detector(name, threads).detect, frame)
            for name in ("group", "full", "short")
        },
        "landmarks": partial(analyzer.cropper.mesh.refine, clip[0], face),
        "align": partial(align, clip[0], face.keypoints),
    }
    return {
        **({} if delegate else parts),
        **{
            f"network: {tier}": partial(NamedModel(ModelSpec.load(tier), threads, None, delegate), crop)
            for tier in TIERS
        },
        **{f"photo: {size}": partial(analyzer.analyze, photo) for size, photo in photos.items()},
        "stream: a frame": lambda: [follower.update(next(clock) / CLIP, pixels) for pixels in clip],
    }


def _decode(photo: Path) -> None:
    Photo(photo).pixels(0)


def _start_cold(photo: Path, threads: int, delegate: str | None, peaks: list[int]) -> None:
    # Without -P, Python would import any module that lies in the working directory before the installed ones.
    command = [sys.executable, "-P", "-c", COLD_START, str(photo), str(threads), delegate or ""]
    if (child := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise KinlensError(f"a cold start failed: {child.stderr.strip().rpartition(chr(10))[2] or child.returncode}")
    peaks.append(int(child.stdout.split()[-1]))
