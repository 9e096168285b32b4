"""Who is in front of a camera."""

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
from edge_runtime.photo.live import Shots, Source, shots_of

if TYPE_CHECKING:
    from edge_runtime.album.catalogue import Catalogue


@dataclass(frozen=True)
class Frame:
    number: int  # in the source: a gap is frames that were dropped
    time: float  # seconds since the first
    pixels: Pixels = field(repr=False)
    faces: list[TrackedFace]


def stream(
    source: Source,
    library: "Catalogue | None" = None,
    live: bool = False,
    threads: int = 1,
    model: str | PathLike[str] | None = None,
    detector: str = "full",
    delegate: str | None = None,
) -> Generator[Frame, None, None]:
    """Track the faces of a camera's number or device, a video file, or any iterable of RGB arrays.

    The model is the fast one; or the `library`'s, which then names the faces. The library is read at the start.
    """
    shots = shots_of(source, live, threads)
    if library is None:
        return _frames(shots, LiveTracker(FaceAnalyzer(threads, model or "fast", detector, delegate)))
    from edge_runtime.album.recognising import Recogniser

    stored = library.last_settings()[0]
    analyzer = FaceAnalyzer(threads, model or stored, detector, delegate)
    if model and analyzer.spec.id != ModelSpec.load(stored).id:
        raise ModelError(f"the library's faces are those of the model {stored}, so {model} cannot name anyone")
    return _frames(shots, LiveTracker(analyzer, Recogniser(library, analyzer.spec).identify))


def _frames(shots: Shots, follower: LiveTracker) -> Generator[Frame, None, None]:
    with closing(shots):
        for shot in shots:
            yield Frame(*shot, follower.update(shot.time, shot.pixels))
