"""Time every command on a small and a large input: as a process of its own, and as a call in one that has started."""

import io
import shlex
import shutil
from collections.abc import Callable
from contextlib import chdir, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import clips
from benchmarks.data.photos import EXAMPLE_ALBUM, camera_file
from benchmarks.report.results import Rows
from benchmarks.speed.commands import run_kinlens
from edge_runtime import Library, organize
from edge_runtime.cli.main import kinlens
from edge_runtime.device.timing import seconds
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.streaming.recorder import Recorder

WITHOUT_LIBRARY = (
    "analyze one.jpg",
    "analyze clip.mp4",
    "compare one.jpg two.jpg",
    "age one.jpg --to 65",
    "child one.jpg two.jpg",
    "stream clip.mp4",
    "bundle bundle",
)
# A and B stand for the two people who are in the most photos, and F for a face of A.
QUERIES = (
    "people",
    "faces",
    "faces --json",
    "find A B",
    "find one.jpg",
    "review",
    "families",
    "families --of one.jpg",
    "takes-after A B",
    "export --csv faces.csv",
    "export --links links",
    "export --gedcom tree.ged",
    "stream clip.mp4 --names",
)
# Each is undone after it is timed, so that all of them meet the same library.
CORRECTIONS = (
    "name A Ann",
    "set A --born 1950",
    "merge A B",
    "differ A B",
    "split F",
    "move F B",
    "detach F",
    "reject F",
    "hide A",
    "relate A partner B",
    "unrelate A B",
)
SLOWEST_TO_UNDO = "merge A B"  # The row for `undo` is the time to undo this one.
PHOTOS = {"one.jpg": EXAMPLE_ALBUM / "collins.jpg", "two.jpg": EXAMPLE_ALBUM / "biden.jpg"}
FRAME_RATE = 30
ATTEMPTS = 2  # The quicker one counts, because the first may have to fill a cache.

Runner = Callable[[list[str]], None]


class Inputs(NamedTuple):
    """Describes what the commands of one column are given."""

    library: Path
    megapixels: float
    clip_seconds: int


def measure(large_library: Path, scratch: Path) -> Rows:
    """Return a row for each command. A cell gives the seconds as a process, and in brackets as a call."""
    small_library = scratch / "small.db"
    with Library(small_library) as library:
        organize(EXAMPLE_ALBUM, library)
    small = _measure_column(Inputs(small_library, megapixels=0.3, clip_seconds=1), scratch / "small")
    large = _measure_column(Inputs(large_library, megapixels=12, clip_seconds=30), scratch / "large")
    return [{"command": f"`{command}`", "small": small[command], "large": large[command]} for command in small]


def _measure_column(inputs: Inputs, folder: Path) -> dict[str, str]:
    _write_files(inputs, folder)
    with Library(inputs.library) as library:
        first, second = library.people()[:2]
        ids = {"A": str(first.id), "B": str(second.id), "F": str(library.faces(first.id)[0].id)}

    def time_once(command: str, run: Runner) -> float:
        arguments = [ids.get(word, word) for word in shlex.split(command)]
        if command not in WITHOUT_LIBRARY:
            arguments += ["--library", str(inputs.library)]
        return seconds(partial(run, arguments))

    cells: dict[str, str] = {}
    with chdir(folder):
        for command in WITHOUT_LIBRARY + QUERIES + CORRECTIONS:
            as_process = _time_command(command, partial(time_once, run=run_kinlens))
            as_call = _time_command(command, partial(time_once, run=_call_kinlens))
            cells |= {name: f"{as_process[name]:.2f} ({as_call[name]:.2f})" for name in as_process}
    return cells


def _time_command(command: str, time_once: Callable[[str], float]) -> dict[str, float]:
    """Return the seconds of a command under its own name, and after `SLOWEST_TO_UNDO` also those of `undo`."""
    attempts = []
    undoing = 0.0
    for _ in range(ATTEMPTS):
        shutil.rmtree("links", ignore_errors=True)  # Each export of links has to make all of them.
        attempts.append(time_once(command))
        if command in CORRECTIONS:
            undoing = time_once("undo")
    times = {command: min(attempts)}
    if command == SLOWEST_TO_UNDO:
        times["undo"] = undoing
    return times


def _write_files(inputs: Inputs, folder: Path) -> None:
    """Make the two photos and the clip that the commands name."""
    folder.mkdir()
    for name, photo in PHOTOS.items():
        camera_file(photo, inputs.megapixels, folder / name)
    heads = [clips.head_of(photo, FaceCropper()) for photo in PHOTOS.values()]
    with Recorder(folder / "clip.mp4", FRAME_RATE) as recorder:
        for number, pixels in enumerate(clips.crossing(heads, inputs.clip_seconds * FRAME_RATE)):
            recorder.write(number / FRAME_RATE, pixels, [])


def _call_kinlens(arguments: list[str]) -> None:
    with redirect_stdout(io.StringIO()), suppress(SystemExit):
        kinlens.main(arguments, standalone_mode=False)
