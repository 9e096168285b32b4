"""Frames as they happen: from a camera, a file or the user's own source."""

import os
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.photo.files import check_file
from edge_runtime.photo.video import Video, is_video

Source = int | str | PathLike[str] | Iterable[Pixels]


class Shot(NamedTuple):
    number: int  # in the source: a gap is frames that were dropped
    time: float  # seconds since the first
    pixels: Pixels


Shots = Generator[Shot, None, None]


def shots_of(source: Source, live: bool = False, threads: int = 1) -> Shots:
    """A camera is always `live`: frames that come while the reader is busy are dropped, all but the newest."""
    if isinstance(source, int) or (isinstance(source, str | PathLike) and Path(source).is_char_device()):
        return _newest(_clocked(_camera(source)))
    if not isinstance(source, str | PathLike):
        return _newest(_clocked(source)) if live else _clocked(source)
    if not os.path.lexists(source):
        raise PhotoError(f"{source}: no such file or camera")
    check_file(Path(source))
    if not is_video(source):
        raise PhotoError(f"{source}: not a video in a known format")
    shots = (Shot(number, *frame) for number, frame in enumerate(Video(source).frames(0, threads)))
    return _newest(_paced(shots)) if live else shots


def _camera(device: int | str | PathLike[str]) -> Iterator[Pixels]:
    capture = cv2.VideoCapture(device) if isinstance(device, int) else cv2.VideoCapture(str(device), cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise PhotoError(f"camera {device} cannot be opened")
        while (frame := capture.read()[1]) is not None:
            yield cast(Pixels, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        raise PhotoError(f"camera {device} gives no frames; a Raspberry Pi's camera module is read through Picamera2")
    finally:
        capture.release()


def _clocked(frames: Iterable[Pixels]) -> Shots:
    start = 0.0
    for number, frame in enumerate(frames):
        now, pixels = time.monotonic(), np.asarray(frame)
        start = start if number else now
        if pixels.shape[2:] == (4,) and pixels.dtype == np.uint8:  # as Picamera2 gives them by default
            pixels = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB))
        yield Shot(number, now - start, pixels)


def _paced(shots: Shots) -> Shots:
    start = 0.0
    for shot in shots:
        start = start if shot.number else time.monotonic()
        time.sleep(max(start + shot.time - time.monotonic(), 0))
        yield shot


def _newest(shots: Shots) -> Shots:
    """Read on a thread of its own, which keeps one frame."""
    waiting: deque[Shot] = deque(maxlen=1)
    faults: list[Exception] = []
    changed, ended = threading.Condition(), threading.Event()

    def read() -> None:
        try:
            with closing(shots):
                for shot in shots:
                    with changed:
                        waiting.append(shot)
                        changed.notify()
                    if ended.is_set():
                        break
        except Exception as error:
            faults.append(error)
        finally:
            with changed:
                ended.set()
                changed.notify()

    (reader := threading.Thread(target=read, daemon=True)).start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ended.is_set())
                if not waiting:
                    break
                shot = waiting.pop()
            yield shot
    finally:
        ended.set()
        reader.join(2)  # so that the camera is free again, unless it hangs
    if faults:
        raise faults[0]
