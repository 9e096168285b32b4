"""What photos say of every two people in a library: likeness, the years between them, and company."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from edge_runtime.album import births
from edge_runtime.arrays import Floats, Indices
from edge_runtime.faces.kinship import UNDATED_DEVIATION, Resemblance

CROWD = 12  # people in one photo; more say little of who belongs with whom


@dataclass(frozen=True)
class Sightings:
    """Faces, in the order of their owners: 0, 1 and so on."""

    owners: Indices
    photos: Indices
    vectors: Floats
    weights: Floats
    ages: Floats
    spreads: Floats  # the width of each age range
    years: Floats  # NaN without a date


@dataclass(frozen=True)
class Circle:
    """Square matrices, and one value for each person."""

    resemblance: Resemblance
    gaps: Floats  # by how many years the row's person is older
    variances: Floats
    shared: Floats  # photos that show both; on the diagonal, a person's own
    oldest: Floats  # the greatest age that each is seen at
    maleness: Floats

    @classmethod
    def of(cls, faces: Sightings, born: Sequence[float | None], maleness: Floats, bias: float) -> "Circle":
        """The gap comes from births if both have one, or else from their ages in the photos that they share."""
        own = np.split(np.arange(len(faces.owners)), np.flatnonzero(np.diff(faces.owners)) + 1)
        dates = births.face_births(faces.years, faces.ages, faces.spreads)
        pooled = np.array(
            [births.known_birth(b) if b else births.pooled(dates[f]) for b, f in zip(born, own, strict=True)]
        )
        ages, doubts = (np.array([values[f].mean() for f in own]) for values in (faces.ages, dates["floor"] * 0.7))
        shared, together = np.zeros((2, len(own), len(own)), np.float32)
        present = defaultdict[int, dict[int, float]](dict)
        for photo, owner, age in zip(faces.photos.tolist(), faces.owners.tolist(), faces.ages.tolist(), strict=True):
            present[photo][owner] = age
        for people in present.values():
            for first, second in permutations(people, 2) if len(people) <= CROWD else ():
                shared[first, second] += 1
                together[first, second] += people[first] - people[second]
        np.fill_diagonal(shared, [len(set(faces.photos[f].tolist())) for f in own])
        year, floor, dated = pooled[:, 0], pooled[:, 2], np.outer(*[pooled[:, 3] > 0] * 2)
        gaps = np.where(shared > 0, together / np.maximum(shared, 1), ages[:, None] - ages)
        variances = doubts[:, None] + doubts + UNDATED_DEVIATION**2 * (shared == 0)
        return cls(
            Resemblance.of(faces.vectors, faces.weights, faces.owners, faces.photos.tolist(), bias),
            np.where(dated, year - year[:, None], gaps).astype(np.float32),
            np.where(dated, floor[:, None] + floor, variances).astype(np.float32),
            shared,
            np.array([faces.ages[f].max() for f in own]),
            maleness,
        )
