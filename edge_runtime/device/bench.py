"""Time each stage of the pipeline on this device."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.device.samples import PORTRAIT, camera_picture
from edge_runtime.device.system import Throttling, describe_device
from edge_runtime.device.timing import Jobs, timings
from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import align
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.detectors.registry import DETECTORS, make_detector
from edge_runtime.faces.tracking.live import LiveTracker
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.model import NamedModel
from edge_runtime.inference.tiers import FAST_TIER, TIERS
from edge_runtime.parallel import core_count
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture

WARM_UP_ROUNDS = 2  # They fill the caches, and are left out of the median.
COLD_STARTS = 3  # Each is a new process, which is slow.
STREAM_STAGE = "stream: a frame"
CLIP_FRAMES = 30  # One second of a camera. Its frames are timed together, because only some of them run the detector.
FRAME_WIDTH = 640
FRAME_HEIGHT = 480
COLD_START_SCRIPT = """
import sys
from edge_runtime import FaceAnalyzer
FaceAnalyzer(int(sys.argv[2]), delegate=sys.argv[3] or None).analyze(sys.argv[1])
from edge_runtime.device.system import peak_megabytes
print(peak_megabytes() or 0)
"""


@dataclass(frozen=True)
class Timing:
    """Holds the times of one stage, with one number of threads on one back end."""

    stage: str
    threads: int
    backend: str
    median_ms: float
    p95_ms: float
    first_ms: float  # Before any warm-up.
    runs: int
    peak_mb: int | None  # Only a cold start has it, and only on Linux.
    throttled: bool | None  # It is None where the system reports nothing.
    device: str


def bench(threads: Sequence[int] = (), delegates: Sequence[str] = (), runs: int = 20) -> Iterator[Timing]:
    """Time every stage, by default on one thread and on all cores. A delegate is timed on the stages that it is in."""
    for delegate in delegates:  # A delegate that does not load is refused before the long part.
        FaceAnalyzer(delegate=delegate)
    with TemporaryDirectory() as scratch:
        large = Path(scratch, "large.jpg")
        camera_picture(PORTRAIT, megapixels=12).save(large, quality=92)
        photos = {"0.3 MP": PORTRAIT, "12 MP": large}
        for thread_count in dict.fromkeys(threads or (1, core_count())):
            for backend in (None, *delegates):
                yield from _measure(photos, thread_count, backend, runs)


def _measure(photos: dict[str, Path], threads: int, delegate: str | None, runs: int) -> Iterator[Timing]:
    throttling = Throttling()
    device = describe_device()

    def timing(stage: str, times: Floats, warm_up: int, peak_mb: int | None = None) -> Timing:
        median, p95 = np.percentile(times[warm_up:], (50, 95)).tolist()
        return Timing(
            stage=stage,
            threads=threads,
            backend=delegate or "cpu",
            median_ms=median,
            p95_ms=p95,
            first_ms=float(times[0]),
            runs=len(times) - warm_up,
            peak_mb=peak_mb,
            throttled=throttling.seen,
            device=device,
        )

    stages = _stages(photos, threads, delegate)
    times = timings({**stages, "throttling": throttling.check}, WARM_UP_ROUNDS + runs)  # It is checked in each round.
    times[STREAM_STAGE] /= CLIP_FRAMES
    for stage in stages:
        yield timing(stage, times[stage], WARM_UP_ROUNDS)

    for size, photo in photos.items():
        stage = f"cold start: {size}"
        peaks: list[int] = []
        times = timings({stage: partial(_start_cold, photo, threads, delegate, peaks)}, min(COLD_STARTS, runs))
        throttling.check()
        yield timing(stage, times[stage], warm_up=0, peak_mb=max(peaks) or None)


def _stages(photos: dict[str, Path], threads: int, delegate: str | None) -> Jobs:
    """Load everything, and return a job for each stage."""
    analyzer = FaceAnalyzer(threads, delegate=delegate)
    clip = _panning_clip()
    frame = Picture(clip[0])
    face, crop = analyzer.cropper.crop(frame)[0]

    stages: dict[str, Callable[[], object]] = {}
    if not delegate:  # These stages run on the CPU whatever the delegate.
        for size, photo in photos.items():
            stages[f"decode: {size}"] = partial(_decode, photo)
        for name in DETECTORS:
            stages[f"detect: {name}"] = partial(make_detector(name, threads).detect, frame)
        stages["landmarks"] = partial(analyzer.cropper.mesh.refine, clip[0], face)
        stages["align"] = partial(align, clip[0], face.keypoints)
    for tier in TIERS:
        stages[f"network: {tier}"] = partial(NamedModel(ModelSpec.load(tier), threads, delegate=delegate), crop)
    for size, photo in photos.items():
        stages[f"photo: {size}"] = partial(analyzer.analyze, photo)
    tracker = LiveTracker(FaceAnalyzer(threads, FAST_TIER, "full", delegate))
    frame_numbers = count()
    stages[STREAM_STAGE] = lambda: [tracker.update(next(frame_numbers) / CLIP_FRAMES, pixels) for pixels in clip]
    return stages


def _panning_clip() -> list[Pixels]:
    """Make frames that pan over the portrait and back, by two pixels each, so that the clip can loop."""
    portrait = Photo(PORTRAIT).pixels()[:FRAME_HEIGHT]
    padding = FRAME_WIDTH + CLIP_FRAMES - portrait.shape[1]
    scene = np.pad(portrait, ((0, 0), (0, padding), (0, 0)), "edge")
    lefts = (abs(CLIP_FRAMES - 2 * number) for number in range(CLIP_FRAMES))
    return [np.ascontiguousarray(scene[:, left : left + FRAME_WIDTH]) for left in lefts]


def _decode(photo: Path) -> None:
    Photo(photo).pixels(0)


def _start_cold(photo: Path, threads: int, delegate: str | None, peaks: list[int]) -> None:
    """Analyse a photo in a new process, and add that process's peak memory in MB to `peaks`."""
    # Without -P, Python would import any module that lies in the working directory before the installed ones.
    command = [sys.executable, "-P", "-c", COLD_START_SCRIPT, str(photo), str(threads), delegate or ""]
    child = subprocess.run(command, capture_output=True, text=True)
    if child.returncode:
        last_line = child.stderr.strip().rpartition("\n")[2]
        raise KinlensError(f"a cold start failed: {last_line or child.returncode}")
    peaks.append(int(child.stdout.split()[-1]))
