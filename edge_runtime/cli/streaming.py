"""The command for live streams."""

import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import edge_runtime
from edge_runtime.cli import options
from edge_runtime.cli.shell import plain, print_json
from edge_runtime.inference.tiers import FAST_TIER, TIERS

if TYPE_CHECKING:
    from edge_runtime import Frame
    from edge_runtime.streaming.recorder import Recorder

# The attributes of a `TrackedFace` that go into the JSON row of its frame.
JSON_FIELDS = ("track", "box", "score", "age", "age_range", "gender", "gender_confidence", "person", "name")
MAX_CAMERA_DIGITS = 3  # A longer number is the name of a file.


@click.command()
@click.argument("source", default="0")
@click.option("--names", is_flag=True, help="Name the faces from the library. --library implies it.")
@options.library
@click.option("--output", type=click.Path(path_type=Path), help="Save the video with its faces marked, to a new file.")
@click.option("--live", is_flag=True, help="Play a file at its own pace, and drop frames as a camera does.")
@click.option("--seconds", type=click.FloatRange(0), default=float("inf"), help="Stop after so long.")
@click.option(
    "--detector", default="full", metavar="NAME", help="MediaPipe's full (the default) or short range, or group."
)
@click.option("--model", metavar="NAME", help=f"{', '.join(TIERS)} or a file. [default: the library's, or {FAST_TIER}]")
@click.option("--threads", type=options.THREAD_COUNT, default=1, help="[default: 1]")
@options.delegate
@options.as_json
def stream(
    source: str, names: bool, library: Path | None, output: Path | None, seconds: float, as_json: bool, **settings: Any
) -> None:
    """Track the faces of a camera (0 by default, or /dev/video1) or of a video file."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A service that is stopped finishes its video.
    is_camera_number = source.isdecimal() and len(source) <= MAX_CAMERA_DIGITS and not Path(source).is_file()
    count = 0
    dropped = 0
    start = time.perf_counter()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        album = stack.enter_context(edge_runtime.Library(library, create=False)) if names or library else None
        frames = edge_runtime.stream(int(source) if is_camera_number else source, album, **settings)
        stack.enter_context(closing(frames))
        recorder = stack.enter_context(_recorder(output, source)) if output else None
        wanted: Iterable[Frame] = takewhile(lambda frame: frame.time <= seconds, frames)
        for count, frame in enumerate(wanted if as_json else _announced(wanted), 1):
            dropped = frame.number + 1 - count
            if recorder:
                recorder.write(frame.time, frame.pixels, frame.faces)
            if as_json:
                faces = [{name: getattr(face, name) for name in JSON_FIELDS} for face in frame.faces]
                print_json([{"frame": frame.number, "time": frame.time, "faces": faces}])
            sys.stdout.flush()
    if not as_json:
        print(f"{count} frames, {count / (time.perf_counter() - start):.0f} a second; {dropped} dropped.")


def _recorder(output: Path, source: str) -> "Recorder":
    """Make a recorder with the frame rate of the source."""
    from edge_runtime.photo.containers import USUAL_FRAME_RATE
    from edge_runtime.photo.video import Video
    from edge_runtime.streaming.recorder import Recorder

    return Recorder(output, Video(source).rate if Path(source).is_file() else USUAL_FRAME_RATE)


def _announced(frames: "Iterable[Frame]") -> "Iterator[Frame]":
    """Pass the frames on, and print a line when a track comes, gets a name or goes."""
    from edge_runtime.streaming.events import Presence

    presence = Presence()
    for frame in frames:
        for kind, seconds, face in presence.update(frame):
            if kind == "gone":
                print(f"{seconds:7.1f} s  #{face.track} has gone")
            else:
                name = f"{plain(face.name)}, " if face.name else ""
                print(f"{seconds:7.1f} s  #{face.track} is here: {name}{face.gender}, about {face.age:.0f}")
        yield frame
