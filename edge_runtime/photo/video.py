"""Read the frames and the recording time of video files."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

import cv2
from PIL.ExifTags import Base

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.photo.dates import Taken, when_taken
from edge_runtime.photo.photo import Photo

FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")  # How an MP4 or QuickTime file may begin.
MATROSKA = b"\x1a\x45\xdf\xa3"  # WebM begins with this too.
STILL_BRANDS = (b"hei", b"hev", b"mif", b"msf", b"avi", b"crx")  # HEIF, AVIF and Canon's RAW use the same boxes.
MAX_FRAME_RATE = 240  # A file with no fixed rate may claim a thousand frames a second.
USUAL_FRAME_RATE = 30  # It is assumed wherever the true rate is unknown.
INTERVAL_TOLERANCE = 0.99  # Rounding in a frame's time must not put it off until the next frame.
MP4_EPOCH = datetime(1904, 1, 1)
MAX_MP4_SECONDS = 2**33  # Far in the future, but still a date that Python can hold.
UNSET_CLOCK_YEAR = 1990  # A recording time up to this year comes from a clock that was never set.
MAX_BOX_BYTES = 2**40  # A larger size is damage.


def is_video(path: str | PathLike[str]) -> bool:
    """Tell a video by its content, so that FFmpeg is never handed a playlist that names other files or hosts."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        head = file.read(12)
    if head.startswith(MATROSKA) or head[:4] + head[8:] == b"RIFFAVI ":
        return True
    return head[4:8] in FIRST_BOXES and not head[8:].startswith(STILL_BRANDS)


class Video:
    """Reads a video file."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    def frames(self, interval: float, threads: int = 1) -> Iterator[tuple[float, Pixels]]:
        """Yield upright RGB frames about `interval` seconds apart, each after its time in seconds."""
        due = 0.0
        decoded = False
        with self._opened(threads) as capture:
            while capture.grab():
                time = max(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0)
                if (time >= due or not interval) and (frame := capture.retrieve()[1]) is not None:
                    due = time + interval * INTERVAL_TOLERANCE
                    decoded = True
                    yield time, cast(Pixels, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        if not decoded:
            raise PhotoError(f"{self.path}: damaged (no frame of this video can be decoded)")

    @property
    def rate(self) -> float:
        """Return the frames a second."""
        with self._opened(1) as capture:
            rate = capture.get(cv2.CAP_PROP_FPS)
        return rate if 0 < rate <= MAX_FRAME_RATE else USUAL_FRAME_RATE

    @contextmanager
    def _opened(self, threads: int) -> Iterator[cv2.VideoCapture]:
        with self.path.open("rb") as file:
            capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])  # type: ignore[call-overload]
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            try:
                yield capture
            finally:
                capture.release()

    @cached_property
    def taken(self) -> Taken | None:
        """Return when the video was recorded, from its movie header or else as for a photo without tags."""
        with self.path.open("rb") as file:
            header = file.read(12) if _enter_box(file, b"moov") and _enter_box(file, b"mvhd") else b""
        is_64_bit = header.startswith(b"\1")
        seconds = int.from_bytes(header[4:12] if is_64_bit else header[4:8])
        created = MP4_EPOCH + timedelta(seconds=min(seconds, MAX_MP4_SECONDS))
        tags: dict[int, object] = {Base.DateTimeOriginal: created} if created.year > UNSET_CLOCK_YEAR else {}
        return when_taken(self.path, tags, source="video")


def open_media(path: str | PathLike[str]) -> Photo | Video:
    """Open a file as a video or as a photo, by its content."""
    return Video(path) if is_video(path) else Photo(path)


def _enter_box(file: BinaryIO, wanted: bytes) -> bool:
    """Move to the contents of the next box of this kind."""
    while len(header := file.read(8)) == 8:
        size, kind = struct.unpack(">I4s", header)
        # A size includes its header. The size 1 means that the real one follows, in eight more bytes.
        size = int.from_bytes(file.read(8)) - 16 if size == 1 else size - 8
        if kind == wanted:
            return True
        if not 0 <= size < MAX_BOX_BYTES:
            break
        file.seek(size, os.SEEK_CUR)
    return False
