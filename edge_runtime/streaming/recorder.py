"""Save a stream as a video file, with its faces marked."""

from pathlib import Path
from typing import Self

import cv2
import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.disk import has_content
from edge_runtime.errors import PhotoError
from edge_runtime.faces.drawing import draw_faces
from edge_runtime.faces.tracking.live import TrackedFace

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}  # OpenCV's wheels can encode these.


class Recorder:
    """Writes a new file at a fixed `rate` of frames a second. A frame is repeated for as long as it was the newest."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise PhotoError(f"{path}: a video is saved as {', '.join(CODECS)}")
        if has_content(path):
            raise PhotoError(f"{path} exists, so it is left as it is")
        self._path = path
        self._rate = rate
        self._written = 0
        self._writer: cv2.VideoWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer:
            self._writer.release()

    def write(self, time: float, pixels: Pixels, faces: list[TrackedFace]) -> None:
        """Add the frame that came at `time` seconds. The first one sets the size of the video."""
        marked = cv2.cvtColor(np.asarray(draw_faces(pixels, faces, list(map(_label, faces)))), cv2.COLOR_RGB2BGR)
        if not self._writer:
            self._writer = self._open(marked.shape[1::-1])
            self._previous = marked
        slot = round(time * self._rate)
        for number in range(self._written, slot + 1):
            self._writer.write(marked if number == slot else self._previous)
        self._previous = marked
        self._written = max(self._written, slot + 1)

    def _open(self, size: tuple[int, ...]) -> cv2.VideoWriter:
        codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
        # FFmpeg would take the start of a relative name with a colon for a protocol.
        writer = cv2.VideoWriter(str(self._path.absolute()), cv2.CAP_FFMPEG, codec, self._rate, size)
        if not writer.isOpened():
            raise PhotoError(f"{self._path} cannot be written")
        return writer


def _label(face: TrackedFace) -> str:
    who = face.name or f"#{face.track} {face.gender}"
    return f"{who} {face.age:.0f}"
