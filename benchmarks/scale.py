"""The time and memory of a large library, on made-up faces; and then of every command."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.albums import Filler
from benchmarks.results import Rows
from edge_runtime import Face, Library
from edge_runtime.album.store.photos import delete_gone
from edge_runtime.arrays import unit
from edge_runtime.device.system import peak_megabytes
from edge_runtime.device.timing import interleaved, seconds
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.web.server import create_app

SIZES = (10_000, 100_000)
RANK = 150  # the directions that a real embedding uses, which sets how alike strangers are
STRANGERS = 0.2


def measure(scratch: Path, sizes: tuple[int, ...] = SIZES) -> Rows:
    columns = {f"{size:,} faces": _measure(scratch / f"{size}.db", size) for size in sizes}
    measures = next(iter(columns.values()))
    return [{"measure": name} | {size: round(each[name], 2) for size, each in columns.items()} for name in measures]


def _measure(file: Path, size: int) -> dict[str, float]:
    spec = ModelSpec.load("default")
    photos = _photos(size, spec)
    with Library(file) as library:
        filler = Filler(library, spec)

        def add(count: int) -> None:
            for _ in range(count):
                filler.add(*next(photos))

        add(size // 2)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            taken, megabytes = pool.submit(_group, file).result()
        figures = {"people": len(library.people()), "grouping, s": taken, "grouping, peak MB": round(megabytes)}
        steps: list[Callable[[], None]] = [partial(add, 100), partial(delete_gone, library.database), filler.group]
        figures["adding 100 photos, s"] = sum(map(seconds, steps))
        first, second = (person.id for person in library.people()[:2])
        library.edit(first, "First", "1950")
        figures["a correction to the largest person, s"] = seconds(partial(library.name, first, "Largest"))
        figures["families, s"] = seconds(library.families)
    pages = {
        **{"people": "/", "the largest person": f"/people/{first}", "a photo": "/faces/1", "review": "/review"},
        **{"find": f"/find?person={first}&with={second}", "unsorted": "/unsorted", "families": "/families"},
    }
    client = create_app(file).test_client()
    times = interleaved({name: partial(client.get, path) for name, path in pages.items()}, rounds=5)
    return figures | {f"page: {name}, ms": round(ms) for name, ms in times.items()}


def _group(file: Path) -> tuple[float, float]:
    with Library(file) as library:
        taken = seconds(Filler(library, ModelSpec.load("default")).group)
    return taken, peak_megabytes() or 0


def _photos(size: int, spec: ModelSpec) -> Iterator[tuple[list[Face], float]]:
    """Two faces each. A few people are in most photos, as in a family's, and some faces are seen only once."""
    rng, count, padding = np.random.default_rng(0), size // 50, (0, spec.outputs["identity"] - RANK)
    looks, born = unit(rng.normal(size=(count, RANK))), rng.uniform(1930, 1990, count)
    shares = np.cumsum(1 / np.arange(3, count + 3))

    def face(person: int, year: float, left: float) -> Face:
        stranger = rng.random() < STRANGERS
        look, side = (0, 80.0) if stranger else (looks[person], 300.0)
        identity = np.pad(unit(look + 0.85 * unit(rng.normal(size=RANK))), padding)
        age = (year - born[person]) * rng.normal(1, 0.12)
        ages = (age, (0.85 * age - 1, 1.15 * age + 1))
        box, kinship = (left, 0, left + side, side), identity[: spec.outputs["kinship"]]
        return Face(box, 0.9, np.zeros((5, 2)), *ages, 0.5, identity, kinship, rng.uniform(0.3, 1))

    while True:
        first, second = np.searchsorted(shares, rng.uniform(0, shares[-1], 2))
        if first != second:
            year = rng.uniform(1991, 2025)
            yield [face(first, year, 0), face(second, year, 400)], year
