"""Whole albums grouped into people, beside the methods of other tools on the same embeddings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import DBSCAN

from benchmarks import testsets
from benchmarks.albums import Filler
from benchmarks.describing import PEER, Contestants, Guesses, vectors
from benchmarks.results import Rows
from edge_runtime import Library
from edge_runtime.arrays import Floats, Indices
from edge_runtime.inference.manifest import ModelSpec
from training.metrics import bcubed

DISTANCES = np.arange(0.1, 0.95, 0.01)


def measure(root: Path, contestants: Contestants, scratch: Path) -> Rows:
    rows: Rows = []
    for title, paths, people, years in _albums(root):
        guesses, row = contestants.describe(paths), dict[str, object](album=title)
        for model, spec in contestants.ours.items():
            found = _ours(guesses[model], years, spec, scratch / f"{len(rows)}-{model}.db")
            row[f"kinlens, {model}"] = round(bcubed(found, people), 3)
        ours = next(iter(contestants.ours))
        peers = {
            "average linkage": _linkage(vectors(guesses[ours])),
            "DBSCAN": _dbscan(vectors(guesses[ours])),
            "average linkage on Savchenko's network": _linkage(vectors(guesses[PEER])),
        }
        for method, attempts in peers.items() if np.isnan(years).all() else ():
            row[method] = round(max(bcubed(labels.tolist(), people) for labels in attempts), 3)
        rows.append(row)
    return rows


def _albums(root: Path) -> Iterator[tuple[str, list[Path], list[str | None], Floats]]:
    adience, fgnet, rng = testsets.adience(root), testsets.fgnet(root), np.random.default_rng(0)
    yield "Adience", [each.path for each in adience], [each.person for each in adience], np.full(len(adience), np.nan)
    paths, people = [each.path for each in fgnet], [each.person for each in fgnet]
    born = {person: rng.uniform(1900, 1955) for person in dict.fromkeys(people)}
    years = np.array([born[each.person] + (each.age or 0) + rng.random() for each in fgnet])
    yield "FG-NET, no dates", paths, people, years * np.nan
    yield "FG-NET, dated", paths, people, years
    yield (
        "FG-NET, a fifth of the dates wrong",
        paths,
        people,
        np.where(rng.random(len(years)) < 0.2, years[::-1], years),
    )
    yield "FG-NET, all dates wrong", paths, people, rng.permutation(years)


def _ours(guesses: Guesses, years: Floats, spec: ModelSpec, file: Path) -> list[object]:
    """A face that is given to no one is a group of its own."""
    with Library(file) as library:
        filler = Filler(library, spec)
        paths = [
            filler.add([g] if g else [], None if np.isnan(y) else y, (400, 400))
            for g, y in zip(guesses, years, strict=True)
        ]
        filler.group()
        people = {face.photo: face.person for face in library.faces()}
    return [people.get(path) or path for path in paths]


def _linkage(identities: Floats) -> Iterator[Indices]:
    tree = linkage(np.nan_to_num(identities, nan=1e-3), "average", "cosine")
    return (fcluster(tree, distance, "distance") for distance in DISTANCES)


def _dbscan(identities: Floats) -> Iterator[Indices]:
    distances = np.nan_to_num(1 - identities @ identities.T, nan=2).clip(0)
    for distance in DISTANCES:
        labels = DBSCAN(distance, min_samples=3, metric="precomputed").fit_predict(distances)
        yield np.where(labels < 0, -1 - np.arange(len(labels)), labels)
