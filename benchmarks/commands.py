"""The command line, from process start to exit."""

import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.photos import camera_file
from benchmarks.results import Rows
from edge_runtime.device.samples import PORTRAIT
from edge_runtime.device.timing import interleaved

KINLENS = str(Path(sys.executable).with_name("kinlens"))
# A child inherits its parent's peak memory, so a small parent stands between.
METER = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1).ru_maxrss)"
LARGE_PHOTOS = 100


def measure(scene: Path, scratch: Path) -> Rows:
    quick = {"`--help`": ["--help"], "`analyze`, one small photo": ["analyze", str(PORTRAIT)]}
    runs = {
        name: partial(subprocess.run, [KINLENS, *words], capture_output=True, check=True)
        for name, words in quick.items()
    }
    rows: Rows = [{"command": name, "seconds": round(ms / 1000, 2)} for name, ms in interleaved(runs, 9).items()]
    album, small = scratch / "album", camera_file(PORTRAIT, 0.03, scratch / "small.jpg")
    album.mkdir()
    _fill(album, camera_file(scene, 12, scratch / "large.jpg"), LARGE_PHOTOS)
    for workers in (1, 2):
        rows.append(_organize(f"{LARGE_PHOTOS} photos of 12 MP, `--workers {workers}`", album, workers))
    for total in (1000, 10_000):
        _fill(album, small, total)
        rows.append(_organize(f"those and small ones, {total:,} in all, `--workers 1`", album, 1))
    return [*rows, _organize("the same again, unchanged", album, 1, fresh=False)]


def _fill(album: Path, photo: Path, total: int) -> None:
    """Bytes after its end make each copy a different file."""
    for number in range(len(list(album.iterdir())), total):
        (album / f"{number * 7919 % 100_003}.jpg").write_bytes(photo.read_bytes() + str(number).encode())


def _organize(name: str, album: Path, workers: int, fresh: bool = True) -> dict[str, object]:
    library = album.with_name("library")
    if fresh:
        shutil.rmtree(library, ignore_errors=True)
    command = [KINLENS, "organize", str(album), f"--library={library / 'library.db'}", f"--workers={workers}"]
    start = time.perf_counter()
    kilobytes = subprocess.run(
        [sys.executable, "-P", "-c", METER, *command], capture_output=True, check=True
    ).stdout.split()[-1]
    seconds = time.perf_counter() - start
    return {
        "command": f"`organize`, {name}",
        "seconds": round(seconds, 2),
        "peak MB": round(int(kilobytes) * 1024 / 1e6),
    }
