"""Tell who is in front of a camera, frame by frame."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING

from edge_runtime.arrays import Pixels
from edge_runtime.errors import ModelError
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.tracking.live import LiveTracker, TrackedFace
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.tiers import FAST_TIER
from edge_runtime.streaming.sources import RawFrames, Source, open_source

if TYPE_CHECKING:
    from edge_runtime.album.library import Library


@dataclass(frozen=True)
class Frame:
    """Holds one frame of a stream, with its faces from left to right."""

    number: int  # Its place in the source. A gap is frames that were dropped.
    time: float  # Seconds since the first.
    pixels: Pixels = field(repr=False)
    faces: list[TrackedFace]


def stream(
    source: Source,
    library: "Library | None" = None,
    live: bool = False,
    threads: int = 1,
    model: str | PathLike[str] | None = None,
    detector: str = "full",
    delegate: str | None = None,
) -> Generator[Frame, None, None]:
    """Track the faces of a camera's number or device, a video file, or any iterable of RGB arrays.

    The model is the fast one; or the `library`'s, which then names the faces. The library is read at the start.
    A `live` source drops the frames that come while the reader is busy, as a camera always does.
    """
    raw_frames = open_source(source, live, threads)
    if library is None:
        return _tracked(raw_frames, LiveTracker(FaceAnalyzer(threads, model or FAST_TIER, detector, delegate)))
    library_model = library.last_settings().model
    analyzer = FaceAnalyzer(threads, model or library_model, detector, delegate)
    if model and analyzer.spec.id != ModelSpec.load(library_model).id:
        raise ModelError(f"the library's faces are those of the model {library_model}, so {model} cannot name anyone")
    return _tracked(raw_frames, LiveTracker(analyzer, library.recogniser(analyzer.spec).identify))


def _tracked(raw_frames: RawFrames, tracker: LiveTracker) -> Generator[Frame, None, None]:
    with closing(raw_frames):
        for number, time, pixels in raw_frames:
            yield Frame(number, time, pixels, tracker.update(time, pixels))
