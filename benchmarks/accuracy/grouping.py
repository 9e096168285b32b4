"""Group whole albums into people, beside the clustering methods of other tools on the same embeddings."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import DBSCAN

from benchmarks.data import testsets
from benchmarks.data.albums import Filler
from benchmarks.data.testsets import paths_of
from benchmarks.peers import savchenko
from benchmarks.peers.contestants import Contestants, Predictions, vectors
from benchmarks.report.results import Row, Rows
from edge_runtime import Library
from edge_runtime.arrays import Floats, Indices
from edge_runtime.inference.manifest import ModelSpec
from training.data.datasets import Sample
from training.metrics import bcubed

DISTANCES = np.arange(0.1, 0.95, 0.01)  # The other methods try all these cosine distances, and get their best score.
MAX_DISTANCE = 2  # No cosine distance is greater. A missed face is this far from all the others.
DBSCAN_CORE_FACES = 3  # As in several photo tools.
BIRTH_YEARS = (1900, 1955)  # FG-NET has ages and no dates, so each person is given a birth among these.
WRONG_DATE_SHARE = 0.2
PHOTO_SIZE = (400, 400)  # About that of these sets' photos, so that no face is taken for one in the background.


class Album(NamedTuple):
    """Holds photos of one face each."""

    title: str
    samples: list[Sample]
    years: Floats  # When each was taken, or NaN.


def measure(root: Path, contestants: Contestants, scratch: Path) -> Rows:
    """Return a row for each album, with each method's BCubed F."""
    rows = []
    for number, album in enumerate(_albums(root)):
        people = [sample.person for sample in album.samples]
        predictions = contestants.describe(paths_of(album.samples))
        row: Row = {"album": album.title}
        for model, spec in contestants.ours.items():
            groups = _group_with_kinlens(predictions[model], album.years, spec, scratch / f"{number}-{model}.db")
            row[f"kinlens, {model}"] = round(bcubed(groups, people), 3)
        if np.isnan(album.years).all():  # The other methods use no dates, so a dated album would repeat their score.
            ours = vectors(predictions[next(iter(contestants.ours))])
            methods = {
                "average linkage": _average_linkage(ours),
                "DBSCAN": _dbscan(ours),
                "average linkage on Savchenko's network": _average_linkage(vectors(predictions[savchenko.NAME])),
            }
            for method, attempts in methods.items():
                row[method] = round(max(bcubed(labels.tolist(), people) for labels in attempts), 3)
        rows.append(row)
    return rows


def _albums(root: Path) -> Iterator[Album]:
    adience = testsets.adience(root)
    yield Album("Adience", adience, np.full(len(adience), np.nan))

    rng = np.random.default_rng(0)
    fgnet = testsets.fgnet(root)
    births = {person: rng.uniform(*BIRTH_YEARS) for person in dict.fromkeys(sample.person for sample in fgnet)}
    years = np.array([births[sample.person] + (sample.age or 0) + rng.random() for sample in fgnet])
    is_wrong = rng.random(len(years)) < WRONG_DATE_SHARE
    yield Album("FG-NET, no dates", fgnet, np.full(len(fgnet), np.nan))
    yield Album("FG-NET, dated", fgnet, years)
    yield Album("FG-NET, a fifth of the dates wrong", fgnet, np.where(is_wrong, years[::-1], years))
    yield Album("FG-NET, all dates wrong", fgnet, rng.permutation(years))


def _group_with_kinlens(predictions: Predictions, years: Floats, spec: ModelSpec, file: Path) -> list[object]:
    """Return the group of each photo. A face that is missed, or given to no one, is a group of its own."""
    with Library(file) as library:
        filler = Filler(library, spec)
        paths = [
            filler.add([face] if face else [], None if np.isnan(year) else year, PHOTO_SIZE)
            for face, year in zip(predictions, years, strict=True)
        ]
        filler.group()
        people = {face.photo: face.person for face in library.faces()}
    return [people.get(path) or path for path in paths]


def _average_linkage(identities: Floats) -> Iterator[Indices]:
    """Yield each face's cluster, at each of `DISTANCES`."""
    tree = linkage(np.nan_to_num(identities, nan=1e-3), "average", "cosine")  # A zero vector would have no cosine.
    for distance in DISTANCES:
        yield fcluster(tree, distance, "distance")


def _dbscan(identities: Floats) -> Iterator[Indices]:
    """Yield each face's cluster, at each of `DISTANCES`. A face that is left as noise is a cluster of its own."""
    distances = np.nan_to_num(1 - identities @ identities.T, nan=MAX_DISTANCE).clip(0)
    own_labels = -1 - np.arange(len(identities))
    for distance in DISTANCES:
        labels = DBSCAN(distance, min_samples=DBSCAN_CORE_FACES, metric="precomputed").fit_predict(distances)
        yield np.where(labels < 0, own_labels, labels)
