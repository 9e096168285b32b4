"""Every command on a small and a large input: as a process of its own, and as a call in one that has started."""

import io
import shlex
import shutil
import subprocess
from collections.abc import Callable
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path

from benchmarks import clips
from benchmarks.commands import KINLENS
from benchmarks.results import Rows
from edge_runtime import Library, organize
from edge_runtime.cli.main import kinlens
from edge_runtime.device.samples import camera_picture
from edge_runtime.device.timing import seconds
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.streaming.recorder import Recorder

# A and B are the two people in the most photos, and F is a face of A.
ASKING = (
    *("people", "faces", "faces --json", "find A B", "find one.jpg", "review", "families", "families --of one.jpg"),
    *(
        "takes-after A B",
        "export --csv faces.csv",
        "export --links links",
        "export --gedcom tree.ged",
        "stream clip.mp4 --names",
    ),
)
CORRECTING = (
    *(
        "name A Ann",
        "set A --born 1950",
        "merge A B",
        "differ A B",
        "split F",
        "move F B",
        "detach F",
        "reject F",
        "hide A",
    ),
    *("relate A partner B", "unrelate A B"),
)
ALONE = (
    *("analyze one.jpg", "analyze clip.mp4", "compare one.jpg two.jpg", "age one.jpg --to 65", "child one.jpg two.jpg"),
    *("stream clip.mp4", "bundle bundle"),
)


def measure(large_library: Path, scratch: Path) -> Rows:
    with Library(small_library := scratch / "small.db") as library:
        organize(clips.ALBUM, library)
    columns = {
        "small": _measure(small_library, 0.3, 30, scratch / "small"),
        "large": _measure(large_library, 12, 900, scratch / "large"),
    }
    return [
        {"command": f"`{command}`"} | {size: "{:.2f} ({:.2f})".format(*each[command]) for size, each in columns.items()}
        for command in columns["small"]
    ]


def _measure(file: Path, megapixels: float, frames: int, folder: Path) -> dict[str, list[float]]:
    folder.mkdir()
    photos = {"one": clips.ALBUM / "collins.jpg", "two": clips.ALBUM / "biden.jpg"}
    for name, photo in photos.items():
        camera_picture(photo, megapixels).save(folder / f"{name}.jpg", quality=92)
    with Recorder(folder / "clip.mp4", 30) as recorder:
        for number, pixels in enumerate(
            clips.crossing([clips.head_of(each, FaceCropper()) for each in photos.values()], frames)
        ):
            recorder.write(number / 30, pixels, [])
    with Library(file) as library:
        first, second = (person.id for person in library.people()[:2])
        ids = {"A": str(first), "B": str(second), "F": str(library.faces(first)[0].id)}

    def timed(command: str, run: Callable[[list[str]], object]) -> float:
        words = [ids.get(word, word) for word in shlex.split(command)] + ["--library", str(file)] * (
            command not in ALONE
        )
        return seconds(lambda: run(words))

    times: dict[str, list[float]] = {}
    with chdir(folder):
        for command in (*ALONE, *ASKING, *CORRECTING):
            for run in (_as_process, _as_call):
                runs = []
                for _ in range(2):
                    shutil.rmtree("links", ignore_errors=True)
                    runs.append(timed(command, run))
                    undone = timed("undo", run) if command in CORRECTING else 0
                times.setdefault(command, []).append(min(runs))
                if command == "merge A B":
                    times.setdefault("undo", []).append(undone)
    return times


def _as_process(words: list[str]) -> None:
    subprocess.run([KINLENS, *words], stdout=subprocess.DEVNULL, check=True)


def _as_call(words: list[str]) -> None:
    with redirect_stdout(io.StringIO()), suppress(SystemExit):
        kinlens.main(words, standalone_mode=False)
