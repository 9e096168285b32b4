"""Find the faces in photos, and tell who is who, how old they are and who looks related."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edge_runtime.errors import KinlensError, LibraryError, ModelError, PhotoError

if TYPE_CHECKING:
    from edge_runtime.album.library import Library, organize
    from edge_runtime.faces.ageing.ager import FaceAger
    from edge_runtime.faces.analyzer import FaceAnalyzer
    from edge_runtime.faces.comparing import Comparison
    from edge_runtime.faces.face import Face
    from edge_runtime.faces.tracking.live import TrackedFace
    from edge_runtime.streaming.frames import Frame, stream

__all__ = [
    "Comparison",
    "Face",
    "FaceAger",
    "FaceAnalyzer",
    "Frame",
    "KinlensError",
    "Library",
    "LibraryError",
    "ModelError",
    "PhotoError",
    "TrackedFace",
    "organize",
    "stream",
]
# The module of each public name that is imported on first use.
_HOMES = {
    "Comparison": "faces.comparing",
    "Face": "faces.face",
    "FaceAger": "faces.ageing.ager",
    "FaceAnalyzer": "faces.analyzer",
    "Frame": "streaming.frames",
    "Library": "album.library",
    "TrackedFace": "faces.tracking.live",
    "organize": "album.library",
    "stream": "streaming.frames",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that the command line starts without OpenCV or LiteRT."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
