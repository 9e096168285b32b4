"""A stream as a video file, with its faces marked."""

from pathlib import Path
from typing import Self

import cv2
import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.faces.drawing import draw_faces
from edge_runtime.faces.tracking.live import TrackedFace

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class Recorder:
    """The file has a fixed `rate`, so a frame is repeated for as long as it was the newest."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise PhotoError(f"{path}: a video is saved as {', '.join(CODECS)}")
        if path.exists() and path.stat().st_size:
            raise PhotoError(f"{path} exists, so it is left as it is")
        self._path, self._rate, self._count = path, rate, 0
        self._writer: cv2.VideoWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer:
            self._writer.release()

    def write(self, time: float, pixels: Pixels, faces: list[TrackedFace]) -> None:
        labels = [f"{face.name or f'#{face.track} {face.gender}'} {face.age:.0f}" for face in faces]
        marked = cv2.cvtColor(np.asarray(draw_faces(pixels, faces, labels)), cv2.COLOR_RGB2BGR)
        if not self._writer:
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            # FFmpeg would take the start of a relative name with a colon for a protocol.
            self._writer = cv2.VideoWriter(
                str(self._path.absolute()), cv2.CAP_FFMPEG, codec, self._rate, marked.shape[1::-1]
            )
            if not self._writer.isOpened():
                raise PhotoError(f"{self._path} cannot be written")
            self._before = marked
        due = round(time * self._rate)
        for count in range(self._count, due + 1):
            self._writer.write(marked if count == due else self._before)
        self._before, self._count = marked, max(self._count, due + 1)
