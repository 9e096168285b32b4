"""Read the frames and the recording time of video files."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from functools import cached_property, partial
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PIL.ExifTags import Base

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.photo.containers import UNDECODABLE, container_format
from edge_runtime.photo.dates import Taken, when_taken
from edge_runtime.photo.isobmff import enter_box
from edge_runtime.photo.photo import Photo

if TYPE_CHECKING:
    from edge_runtime.photo.footage import Footage, Survey, TimedFrame

MP4_EPOCH = datetime(1904, 1, 1)
MAX_MP4_SECONDS = 2**33  # Far in the future, but still a date that Python can hold.
UNSET_CLOCK_YEAR = 1990  # A recording time up to this year comes from a clock that was never set.
INDEXED_CONTAINERS = ("avi", "matroska", "mov")  # They state their length. The others end wherever they are cut.
SKIMMED_CONTAINERS = ("matroska", "mov")  # Each of their packets is a frame with a time, and key frames are marked.
MAX_KEY_FRAME_GAP = 1.3  # Seconds. Phones write a key frame every 30 frames, and film at 24 or more a second.
MIN_SKIMMED_SECONDS = 4  # A shorter video has too few key frames to show everyone well.


class Stretch(NamedTuple):
    """Holds one frame of a video, and the means to see what lies between it and the next stretch."""

    time: float
    pixels: Pixels
    rest: "Callable[[], Iterator[TimedFrame]] | None" = None  # It is None if nothing was left out.


def is_video(path: str | PathLike[str]) -> bool:
    """Tell a video by its content."""
    return container_format(path) is not None


class Video:
    """Reads a video file. Its frames are RGB, upright and as a player shows them."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    def frames(self, interval: float, threads: int = 1) -> Iterator["TimedFrame"]:
        """Yield frames about `interval` seconds apart, each after its time in seconds."""
        frame = None
        with self._open(threads) as footage:
            for frame in footage.frames(footage.packets(), interval):
                yield frame
        if frame is None:
            raise PhotoError(f"{self.path}: {UNDECODABLE}")

    def stretches(self, interval: float, threads: int = 1) -> Iterator[Stretch]:
        """Yield the same as `frames`, but only key frames where those are frequent, since they need no other decoded.

        A stretch's `rest` can be read until the last stretch has been passed. The last one leaves nothing out.
        """
        stretch = None
        if self._can_be_skimmed():
            with self._open(threads) as footage:
                for run, next_run in pairwise(chain(footage.runs(interval), [[]])):
                    # In a trimmed video, the first key frame may lie in the part that is not shown.
                    if next_run and (key_frames := list(footage.frames(run[:1], interval))):
                        time, pixels = key_frames[0]
                        yield (stretch := Stretch(time, pixels, partial(footage.frames, run, interval, after=time)))
                    else:
                        for frame in list(footage.frames(run, interval)):
                            yield (stretch := Stretch(*frame))
        if stretch is None:
            yield from (Stretch(*frame) for frame in self.frames(interval, threads))

    @property
    def rate(self) -> float:
        """Return the frames a second."""
        with self._open() as footage:
            return footage.rate

    @property
    def seconds(self) -> float:
        """Return the length, or 0 if it is unknown."""
        with self._open() as footage:
            return footage.seconds

    @property
    def live_photo_id(self) -> str | None:
        """Return the identifier that an iPhone writes into both halves of a Live Photo."""
        with self._open() as footage:
            return footage.metadata.get("com.apple.quicktime.content.identifier")

    @property
    def damage(self) -> str | None:
        """Say in one line that the file was cut short, if it was. The frames before the cut can still be read."""
        is_cut_short = container_format(self.path) in INDEXED_CONTAINERS and self._survey.is_cut_short
        return f"{self.path}: damaged (the end of this video is missing)" if is_cut_short else None

    @cached_property
    def taken(self) -> Taken | None:
        """Return when the video was recorded, from its movie header or else as for a photo without tags."""
        with self.path.open("rb") as file:
            header = file.read(12) if enter_box(file, b"moov") and enter_box(file, b"mvhd") else b""
        is_64_bit = header.startswith(b"\1")
        seconds = int.from_bytes(header[4:12] if is_64_bit else header[4:8])
        created = MP4_EPOCH + timedelta(seconds=min(seconds, MAX_MP4_SECONDS))
        tags: dict[int, object] = {Base.DateTimeOriginal: created} if created.year > UNSET_CLOCK_YEAR else {}
        return when_taken(self.path, tags, source="video")

    def _can_be_skimmed(self) -> bool:
        if container_format(self.path) not in SKIMMED_CONTAINERS:
            return False
        if self._survey.is_interlaced:  # A key packet may hold only one field of a frame.
            return False
        return self._survey.seconds >= MIN_SKIMMED_SECONDS and self._survey.longest_gap <= MAX_KEY_FRAME_GAP

    @cached_property
    def _survey(self) -> "Survey":
        with self._open() as footage:
            return footage.survey()

    def _open(self, threads: int = 1) -> AbstractContextManager["Footage"]:
        try:
            from edge_runtime.photo.footage import open_footage  # FFmpeg is slow to load, and an app may leave it out.
        except ImportError as error:
            raise PhotoError(f"{self.path}: reading videos needs the package av") from error
        if not (name := container_format(self.path)):
            raise PhotoError(f"{self.path}: not a video in a known format")
        return open_footage(self.path, name, threads)


def open_media(path: str | PathLike[str]) -> Photo | Video:
    """Open a file as a video or as a photo, by its content."""
    return Video(path) if is_video(path) else Photo(path)
