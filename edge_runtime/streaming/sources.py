"""Read frames as they happen: from a camera, a file or the user's own source."""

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
RELEASE_SECONDS = 2  # How long closing a stream waits for the camera to be free again. A camera may hang.


class RawFrame(NamedTuple):
    """Holds one frame as it comes from its source."""

    number: int  # Its place in the source. A gap is frames that were dropped.
    time: float  # Seconds since the first.
    pixels: Pixels


RawFrames = Generator[RawFrame, None, None]


def open_source(source: Source, live: bool = False, threads: int = 1) -> RawFrames:
    """Return the frames of a camera, a video file or an iterable of arrays. A file is checked at once.

    A camera is always `live`: frames that come while the reader is busy are dropped, all but the newest.
    """
    if isinstance(source, int) or (isinstance(source, str | PathLike) and Path(source).is_char_device()):
        return _newest(_clocked(_camera(source)))
    if not isinstance(source, str | PathLike):
        return _newest(_clocked(source)) if live else _clocked(source)
    if not os.path.lexists(source):
        raise PhotoError(f"{source}: no such file or camera")
    check_file(Path(source))
    if not is_video(source):
        raise PhotoError(f"{source}: not a video in a known format")
    decoded = Video(source).frames(interval=0, threads=threads)
    frames = (RawFrame(number, seconds, pixels) for number, (seconds, pixels) in enumerate(decoded))
    return _newest(_paced(frames)) if live else frames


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


def _clocked(frames: Iterable[Pixels]) -> RawFrames:
    """Give each frame its number, and the time at which it arrives."""
    start = 0.0
    for number, frame in enumerate(frames):
        now = time.monotonic()
        if number == 0:
            start = now
        pixels = np.asarray(frame)
        if pixels.shape[2:] == (4,) and pixels.dtype == np.uint8:  # Picamera2 gives four channels by default.
            pixels = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB))
        yield RawFrame(number, now - start, pixels)


def _paced(frames: RawFrames) -> RawFrames:
    """Hold each frame of a file back until its time has come."""
    start = 0.0
    for frame in frames:
        if frame.number == 0:
            start = time.monotonic()
        time.sleep(max(start + frame.time - time.monotonic(), 0))
        yield frame


def _newest(frames: RawFrames) -> RawFrames:
    """Read on a thread of its own, which keeps only the newest frame. Its error is raised after the last frame."""
    waiting: deque[RawFrame] = deque(maxlen=1)
    faults: list[Exception] = []
    changed = threading.Condition()
    ended = threading.Event()

    def read() -> None:
        try:
            with closing(frames):
                for frame in frames:
                    with changed:
                        waiting.append(frame)
                        changed.notify()
                    if ended.is_set():
                        break
        except Exception as error:
            faults.append(error)
        finally:
            with changed:
                ended.set()
                changed.notify()

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ended.is_set())
                if not waiting:
                    break
                frame = waiting.pop()
            yield frame
    finally:
        ended.set()
        reader.join(RELEASE_SECONDS)
    if faults:
        raise faults[0]
