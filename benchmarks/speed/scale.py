"""Measure the time and the memory that a large library takes, on made-up faces."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.data.albums import Filler
from benchmarks.data.population import FACES_PER_PHOTO, MadePhoto, made_photos
from benchmarks.report.results import Row, Rows
from benchmarks.speed.processes import in_new_process
from edge_runtime import Library
from edge_runtime.album.store.photos import delete_gone
from edge_runtime.device.system import peak_megabytes
from edge_runtime.device.timing import interleaved, seconds
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.tiers import DEFAULT_TIER
from edge_runtime.web.server import create_app

SIZES = (10_000, 100_000)  # The faces in each library.
ADDED_PHOTOS = 100  # A later scan finds this many new ones.
PAGE_ROUNDS = 5


def measure(scratch: Path, sizes: tuple[int, ...] = SIZES) -> Rows:
    """Return a row for each measure, with a column for each size. The libraries stay at their `library_file`."""
    rows: dict[str, Row] = {}
    for size in sizes:
        for name, figure in _measure_library(library_file(scratch, size), size).items():
            rows.setdefault(name, {"measure": name})[f"{size:,} faces"] = round(figure, 2)
    return list(rows.values())


def library_file(scratch: Path, size: int) -> Path:
    """Return where `measure` makes the library of this many faces."""
    return scratch / f"{size}.db"


def _measure_library(file: Path, size: int) -> dict[str, float]:
    spec = ModelSpec.load(DEFAULT_TIER)
    photos = made_photos(size, spec)
    with Library(file) as library:
        filler = Filler(library, spec)
        _add(filler, photos, size // FACES_PER_PHOTO)
        grouping = in_new_process(partial(_measure_grouping, file))
        figures: dict[str, float] = {"people": len(library.people())}
        figures |= grouping

        def scan_again() -> None:
            _add(filler, photos, ADDED_PHOTOS)
            delete_gone(library.database)
            filler.group()

        figures[f"adding {ADDED_PHOTOS} photos, s"] = seconds(scan_again)
        largest, second = library.people()[:2]
        library.edit(largest.id, "First", "1950")
        figures["a correction to the largest person, s"] = seconds(partial(library.name, largest.id, "Largest"))
        figures["families, s"] = seconds(library.families)
    return figures | _time_pages(file, largest.id, second.id)


def _add(filler: Filler, photos: Iterator[MadePhoto], count: int) -> None:
    for photo in islice(photos, count):
        filler.add(photo.faces, photo.year)


def _measure_grouping(file: Path) -> dict[str, float]:
    with Library(file) as library:
        taken = seconds(Filler(library, ModelSpec.load(DEFAULT_TIER)).group)
    return {"grouping, s": taken, "grouping, peak MB": round(peak_megabytes() or 0)}


def _time_pages(file: Path, largest: int, second: int) -> dict[str, float]:
    """Time the pages of the web album, without their pictures, given the two people who are in the most photos."""
    pages = {
        "people": "/",
        "the largest person": f"/people/{largest}",
        "a photo": "/faces/1",
        "review": "/review",
        "find": f"/find?person={largest}&with={second}",
        "unsorted": "/unsorted",
        "families": "/families",
    }
    client = create_app(file).test_client()
    times = interleaved({name: partial(client.get, path) for name, path in pages.items()}, PAGE_ROUNDS)
    return {f"page: {name}, ms": round(ms) for name, ms in times.items()}
