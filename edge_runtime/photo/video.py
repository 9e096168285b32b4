"""Frames and the recording time of video files."""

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

FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
MATROSKA = b"\x1a\x45\xdf\xa3"  # WebM too
STILL_BRANDS = (b"hei", b"hev", b"mif", b"msf", b"avi", b"crx")  # HEIF, AVIF and Canon's RAW use the same boxes


def is_video(path: str | PathLike[str]) -> bool:
    """By content, so that FFmpeg is never handed a playlist that names other files or hosts."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        head = file.read(12)
    if head.startswith(MATROSKA) or head[:4] + head[8:] == b"RIFFAVI ":
        return True
    return head[4:8] in FIRST_BOXES and not head[8:].startswith(STILL_BRANDS)


class Video:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    def frames(self, interval: float, threads: int = 1) -> Iterator[tuple[float, Pixels]]:
        """Upright frames about `interval` seconds apart, each with its time."""
        due, decoded = 0.0, False
        with self._opened(threads) as capture:
            while capture.grab():
                time = max(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0)
                if (time >= due or not interval) and (frame := capture.retrieve()[1]) is not None:
                    due, decoded = time + interval * 0.99, True
                    yield time, cast(Pixels, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        if not decoded:
            raise PhotoError(f"{self.path}: damaged (no frame of this video can be decoded)")

    @property
    def rate(self) -> float:
        """Frames a second. A file with no fixed rate may claim a thousand."""
        with self._opened(1) as capture:
            return rate if 0 < (rate := capture.get(cv2.CAP_PROP_FPS)) <= 240 else 30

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
        with self.path.open("rb") as file:
            header = file.read(12) if _enter(file, b"moov") and _enter(file, b"mvhd") else b""
        seconds = int.from_bytes(header[4:12] if header.startswith(b"\1") else header[4:8])
        created = datetime(1904, 1, 1) + timedelta(seconds=min(seconds, 2**33))
        return when_taken(self.path, {Base.DateTimeOriginal: created} if created.year > 1990 else {}, source="video")


def _enter(file: BinaryIO, wanted: bytes) -> bool:
    """Move to the contents of the next box of this kind."""
    while len(header := file.read(8)) == 8:
        size, kind = struct.unpack(">I4s", header)
        size = int.from_bytes(file.read(8)) - 16 if size == 1 else size - 8
        if kind == wanted:
            return True
        if not 0 <= size < 2**40:
            break
        file.seek(size, os.SEEK_CUR)
    return False
