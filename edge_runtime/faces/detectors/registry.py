"""Make a detector from its name."""

from collections.abc import Callable
from functools import partial

from edge_runtime.errors import ModelError
from edge_runtime.faces.detectors.blazeface import BlazeFaceDetector
from edge_runtime.faces.detectors.group import GroupDetector
from edge_runtime.faces.detectors.interface import Detector
from edge_runtime.inference.manifest import is_model_file

# Each takes the number of threads.
DETECTORS: dict[str, Callable[[int], Detector]] = {
    "group": partial(GroupDetector, "group"),
    "full": partial(BlazeFaceDetector, "full"),
    "short": partial(BlazeFaceDetector, "short"),
}


def make_detector(name: str, threads: int = 1) -> Detector:
    """Load one of `DETECTORS`, or an exported group detector from the path of its .tflite file."""
    if name in DETECTORS:
        return DETECTORS[name](threads)
    if is_model_file(name):
        return GroupDetector(name, threads)
    raise ModelError(f"no detector {name}: choose {', '.join(DETECTORS)} or an exported .tflite file")
