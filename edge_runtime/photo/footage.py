"""Decode a video with FFmpeg into frames as a player shows them: upright, with square pixels, and not interlaced."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.photo.containers import UNDECODABLE, believable_rate

MAX_FRAME_PIXELS = 36_000_000  # That of 8K. A decoder holds several frames, so a larger one is refused.
INTERVAL_TOLERANCE = 0.99  # Rounding in a frame's time must not put it off until the next frame.
# Frames that no other is built on come in runs of up to about seven. They are not decoded if none need be shown.
MIN_FRAMES_TO_SKIP_SOME = 8
MAX_MISSING_SECONDS = 1  # A file that ends earlier than this before the end that its header gives was cut short.
MAX_REORDERING_SECONDS = 1  # An AVI's times may be a few frames out of order. A longer step back is a new clock.
MAX_PIXEL_ASPECT = 4  # No camera's pixels are further from square. Such a header is wrong.
PROGRESSIVE = 1  # In FFmpeg's `AVFieldOrder`. Below it is "unknown", and above it are the orders of two fields.
ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}  # By quarter turns.

Packet: TypeAlias = "av.Packet[av.VideoStream]"
TimedFrame = tuple[float, Pixels]  # Seconds from the start, and RGB pixels.


class Survey(NamedTuple):
    """Holds what a video's header and packets tell without being decoded."""

    longest_gap: float  # Seconds from one key frame to the next, or to the end.
    is_cut_short: bool
    is_interlaced: bool
    seconds: float


class Footage:
    """Reads the main video stream of an open file, once from start to end."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, threads: int) -> None:
        self._container = container
        self._stream = stream
        self._codec = stream.codec_context
        self._codec.thread_count = threads
        self._codec.thread_type = "AUTO"
        self._codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self._reformatter = VideoReformatter()
        self._start = float((stream.start_time or 0) * stream.time_base)
        self.rate = believable_rate(float(stream.average_rate or stream.guessed_rate or 0))
        self.seconds = (container.duration or 0) / av.time_base  # It is 0 if unknown.
        self.metadata = container.metadata

    def survey(self) -> Survey:
        """Read all the packets, of the sound too."""
        key_times = [self._start]
        end = 0.0
        is_cut_short = False
        for packet in _readable(self._container.demux()):
            is_cut_short = packet.is_corrupt  # FFmpeg marks a packet that it could not read to its end.
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.is_keyframe and packet.stream_index == self._stream.index:
                    key_times.append(float(stamp * packet.time_base))
        longest_gap = max(later - earlier for earlier, later in pairwise([*key_times, end]))
        return Survey(
            longest_gap=longest_gap,
            is_cut_short=is_cut_short or end < self.seconds - MAX_MISSING_SECONDS,
            is_interlaced=self._codec.field_order > PROGRESSIVE,
            seconds=self.seconds,
        )

    def packets(self) -> Iterator[Packet]:
        """Yield the coded frames."""
        return _readable(self._container.demux(self._stream))

    def runs(self, interval: float) -> Iterator[list[Packet]]:
        """Yield the packets in runs that can be decoded alone, each from a key frame and `interval` seconds or more."""
        run: list[Packet] = []
        for packet in self.packets():
            if run and packet.is_keyframe:
                seconds = ((packet.pts or 0) - (run[0].pts or 0)) * packet.time_base
                if seconds >= interval * INTERVAL_TOLERANCE:
                    yield run
                    run = []
            run.append(packet)
        if run:
            yield run

    def frames(self, packets: Iterable[Packet], interval: float, after: float | None = None) -> Iterator[TimedFrame]:
        """Decode packets that start at a key frame, and yield frames about `interval` seconds apart.

        With `after`, the first frame comes an interval after that time.
        """
        self._codec.skip_frame = "NONREF" if interval * self.rate >= MIN_FRAMES_TO_SKIP_SOME else "DEFAULT"
        due = 0.0 if after is None else after + interval * INTERVAL_TOLERANCE
        for time, frame in self._timed(self._decoded(packets)):
            if time >= due:
                due = time + interval * INTERVAL_TOLERANCE
                yield time, self._as_shown(frame)

    def _decoded(self, packets: Iterable[Packet]) -> Iterator[av.VideoFrame]:
        """Yield every frame that can be decoded. As a player does, go on after one that is damaged."""
        for packet in chain(packets, [None]):  # None asks for the frames that the decoder still holds.
            with suppress(av.FFmpegError):
                yield from self._codec.decode(packet)
        self._codec.flush_buffers()

    def _timed(self, frames: Iterable[av.VideoFrame]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Give each frame its time. That never runs back, as the clock of joined recordings does."""
        start = self._start
        last_time: float | None = None
        for frame in frames:
            following = 0 if last_time is None else last_time + 1 / self.rate
            time = following if frame.pts is None else float(frame.pts * self._stream.time_base) - start
            if last_time is not None and time < last_time - MAX_REORDERING_SECONDS:
                start -= following - time
                time = following
            last_time = max(time, last_time or 0)
            yield last_time, frame

    def _as_shown(self, frame: av.VideoFrame) -> Pixels:
        pixels = cast(Pixels, self._reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray())
        aspect = float(self._stream.sample_aspect_ratio or 1)
        if not 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT:
            aspect = 1
        # Pixels are made square by stretching, which loses no detail.
        size = round(frame.width * max(aspect, 1)), round(frame.height / min(aspect, 1))
        if frame.interlaced_frame:  # Its odd and even rows show two moments, so one of them is taken.
            pixels = pixels[::2]
        if size != pixels.shape[1::-1]:
            pixels = cast(Pixels, cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC))
        if turns := round(frame.rotation / 90) % 4:
            pixels = cast(Pixels, cv2.rotate(pixels, ROTATIONS[turns]))
        return np.ascontiguousarray(pixels)


@contextmanager
def open_footage(path: Path, container_format: str, threads: int = 1) -> Iterator[Footage]:
    """Open a video with the one reader that FFmpeg has of this name. Whatever goes wrong becomes a `PhotoError`."""
    try:
        with path.open("rb") as file, av.open(file, "r", format=container_format) as container:
            stream = container.streams.best("video")
            if not (isinstance(stream, av.VideoStream) and stream.codec_context):
                raise PhotoError(f"{path}: holds no video that can be decoded")
            yield Footage(container, stream, threads)
    except (av.FFmpegError, UnicodeError) as error:
        raise PhotoError(f"{path}: {UNDECODABLE}") from error


def _readable(packets: "Iterator[av.Packet[Any]]") -> "Iterator[av.Packet[Any]]":
    """Yield the packets that hold data, up to any damage that cannot be read past."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in packets if packet.size)
