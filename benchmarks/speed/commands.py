"""Time the command line's start, and `organize` on large folders, from process start to exit."""

import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.data.photos import camera_file
from benchmarks.report.results import Row, Rows
from edge_runtime.device.samples import PORTRAIT
from edge_runtime.device.timing import interleaved

KINLENS = str(Path(sys.executable).with_name("kinlens"))
SHORT_COMMANDS = {"`--help`": ["--help"], "`analyze`, one small photo": ["analyze", str(PORTRAIT)]}
SHORT_ROUNDS = 9
LARGE_PHOTOS = 100
LARGE_MEGAPIXELS = 12
SMALL_MEGAPIXELS = 0.03  # So small that the library's own work shows beside the analysis.
ALBUM_SIZES = (1000, 10_000)  # Small photos fill the album up to each of these.
# A photo's name is its number times one prime, modulo another. That spreads the large photos among the small ones.
NAME_STEP = 7919
NAME_MODULUS = 100_003
# This runs a command and prints its peak memory in KiB. A child inherits its parent's peak, so this small parent
# stands between the benchmark and the command.
PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(scene: Path, scratch: Path) -> Rows:
    """Return a row for each command. The large photos are copies of `scene`."""
    times = interleaved({name: partial(run_kinlens, words) for name, words in SHORT_COMMANDS.items()}, SHORT_ROUNDS)
    rows: Rows = [{"command": name, "seconds": round(ms / 1000, 2)} for name, ms in times.items()]

    album = scratch / "album"
    album.mkdir()
    _fill(album, camera_file(scene, LARGE_MEGAPIXELS, scratch / "large.jpg"), LARGE_PHOTOS)
    for workers in (1, 2):
        title = f"{LARGE_PHOTOS} photos of {LARGE_MEGAPIXELS} MP, `--workers {workers}`"
        rows.append(_organize(title, album, workers))

    small = camera_file(PORTRAIT, SMALL_MEGAPIXELS, scratch / "small.jpg")
    for total in ALBUM_SIZES:
        _fill(album, small, total)
        rows.append(_organize(f"those and small ones, {total:,} in all, `--workers 1`", album, workers=1))
    rows.append(_organize("the same again, unchanged", album, workers=1, new_library=False))
    return rows


def run_kinlens(arguments: list[str]) -> None:
    """Run the installed command in a process of its own, and discard what it prints."""
    subprocess.run([KINLENS, *arguments], stdout=subprocess.DEVNULL, check=True)


def _fill(album: Path, photo: Path, total: int) -> None:
    """Add copies of a photo until the album has `total` files. Bytes after its end make each a different file."""
    content = photo.read_bytes()
    for number in range(len(list(album.iterdir())), total):
        (album / f"{number * NAME_STEP % NAME_MODULUS}.jpg").write_bytes(content + str(number).encode())


def _organize(title: str, album: Path, workers: int, new_library: bool = True) -> Row:
    folder = album.with_name("library")
    if new_library:
        shutil.rmtree(folder, ignore_errors=True)
    command = [KINLENS, "organize", str(album), f"--library={folder / 'library.db'}", f"--workers={workers}"]
    start = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-P", "-c", PEAK_MEMORY_SCRIPT, *command], capture_output=True, check=True
    )
    seconds = time.perf_counter() - start
    peak_kib = int(process.stdout.split()[-1])
    return {"command": f"`organize`, {title}", "seconds": round(seconds, 2), "peak MB": round(peak_kib * 1024 / 1e6)}
