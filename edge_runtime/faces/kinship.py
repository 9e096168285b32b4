"""Measure how far people resemble each other, over any number of photos, and how they would be related."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Indices
from edge_runtime.faces.face import Face
from edge_runtime.inference.calibration import KinshipCalibration

POOLED_PHOTOS = 5  # The photos of each person for which `pooled_slope` and `pooled_threshold` hold.
CLEAR_QUALITY = 0.5  # The quality from which a face counts in full.
UNDATED_DEVIATION = 12  # The standard deviation, in years, of the time between two photos without dates.
MIN_LOG_DENSITY = -200  # Even an absurd gap between two births must leave some relation a weight above zero.


class Degree(NamedTuple):
    """Describes one degree of blood relation."""

    mean_gap: float  # The years between the two births.
    gap_deviation: float
    closeness: float  # How alike the two are, where a parent and a child are 1.
    prior: float  # Its share of all pairs of relatives.
    titles: tuple[str, str, str, str]  # The elder and the younger as: two women, woman and man, man and woman, two men.


DEGREES = {
    "sibling": Degree(
        mean_gap=0,
        gap_deviation=7,
        closeness=1.1,
        prior=0.3,
        titles=("sisters", "brother, sister", "brother, sister", "brothers"),
    ),
    "parent": Degree(
        mean_gap=29,
        gap_deviation=7,
        closeness=1,
        prior=0.58,
        titles=("mother, daughter", "mother, son", "father, daughter", "father, son"),
    ),
    "grandparent": Degree(
        mean_gap=57,
        gap_deviation=10,
        closeness=0.55,
        prior=0.12,
        titles=(
            "grandmother, granddaughter",
            "grandmother, grandson",
            "grandfather, granddaughter",
            "grandfather, grandson",
        ),
    ),
}


def faces_by_picture(pictures: Iterable[Hashable]) -> list[list[int]]:
    """Given the picture of each face, list the indices of the faces in each picture that has more than one."""
    faces = defaultdict(list)
    for index, picture in enumerate(pictures):
        faces[picture].append(index)
    return [together for together in faces.values() if len(together) > 1]


def first_faces(owners: Indices) -> Indices:
    """Given the owner of each face, in order, return the index at which each owner's faces begin."""
    return np.flatnonzero(np.diff(owners, prepend=-1))


@dataclass(frozen=True)
class Resemblance:
    """Holds the resemblance between every two of some people."""

    cosines: Floats  # (people, people): between their mean kinship vectors.
    pooling: Floats  # (people, people): 0 for one photo of each, and towards 1 for many.
    clarity: Floats  # (people,): up to 1. Blurred faces all look alike, so they say less.

    @classmethod
    def of(
        cls, vectors: Floats, weights: Floats, owners: Indices, pictures: Iterable[Hashable], same_photo_bias: float
    ) -> "Resemblance":
        """Measure it from kinship `vectors` (faces, channels), and the quality, owner and picture of each face.

        The faces are sorted by their `owners`: 0, 1 and so on. Two faces in one picture share its light and camera,
        which adds `same_photo_bias` to their cosine. That is taken off.
        """
        starts = first_faces(owners)
        sums = np.add.reduceat(vectors * weights.astype(np.float32)[:, None], starts)
        products = sums @ sums.T
        owner_of = owners.tolist()
        weight_of = weights.tolist()
        for together in faces_by_picture(pictures):
            for one, other in permutations(together, 2):
                if owner_of[one] != owner_of[other]:
                    products[owner_of[one], owner_of[other]] -= same_photo_bias * weight_of[one] * weight_of[other]

        lengths = np.linalg.norm(sums, axis=1) + 1e-9
        # This is 1 - 1 / n, where n is a person's effective number of faces.
        pooling = 1 - np.add.reduceat(weights**2, starts) / np.add.reduceat(weights, starts) ** 2
        return cls(
            cosines=products / np.outer(lengths, lengths),
            pooling=(pooling[:, None] + pooling).astype(np.float32) / 2,
            clarity=np.minimum(np.maximum.reduceat(weights, starts) / CLEAR_QUALITY, 1).astype(np.float32),
        )

    @classmethod
    def between(cls, people: Sequence[Sequence[Face]], same_photo_bias: float) -> "Resemblance":
        """Measure it from the faces of each person."""
        faces = [face for person in people for face in person]
        return cls.of(
            vectors=np.array([face.kinship for face in faces]),
            weights=np.array([face.quality for face in faces]),
            owners=np.repeat(np.arange(len(people)), [len(person) for person in people]),
            pictures=[face.picture or face for face in faces],
            same_photo_bias=same_photo_bias,
        )

    def log_odds(self, calibration: KinshipCalibration, closeness: float = 1) -> Floats:
        """Return the log odds (people, people) that two are relatives of this `Degree.closeness`, not strangers."""
        pooled = self.pooling / (1 - 1 / POOLED_PHOTOS)  # 0 for one photo, and 1 for as many as were calibrated.
        slope = calibration.related_slope * (1 - pooled) + calibration.pooled_slope * pooled
        threshold = calibration.related_threshold * (1 - pooled) + calibration.pooled_threshold * pooled
        odds: Floats = slope * closeness * (self.cosines - closeness * threshold) * np.outer(self.clarity, self.clarity)
        return odds

    def to_families(self, person: int, families: Sequence[Sequence[int]]) -> Floats:
        """Return the cosine between one person's mean face and that of each family, given by its members' indices."""
        cosines = []
        for members in families:
            squared_length = max(float(self.cosines[np.ix_(members, members)].sum()), 1)
            cosines.append(self.cosines[person, members].sum() / squared_length**0.5)
        return np.array(cosines)


def gap_log_density(degree: Degree, gap: ArrayLike, variance: ArrayLike) -> Floats:
    """Return how well an estimated `gap` of years between two births, with its own `variance`, suits a relation."""
    total = np.add(variance, degree.gap_deviation**2)
    log_density: Floats = -(np.subtract(gap, degree.mean_gap) ** 2) / total / 2 - np.log(2 * np.pi * total) / 2
    return log_density


def relation_chances(
    gap: float, variance: float, maleness: Sequence[float], log_odds: Mapping[str, float]
) -> dict[str, float]:
    """Return the probability of each of the eleven relations between two relatives, with the elder named first.

    The first was born `gap` years before the second. `maleness` has each one's probability of appearing male, and
    `log_odds` the evidence of their resemblance for each of `DEGREES`.
    """
    first, second = maleness
    weights: dict[str, float] = defaultdict(float)
    for name, degree in DEGREES.items():
        for years, elder, younger in ((gap, first, second), (-gap, second, first)):
            log_density = max(float(gap_log_density(degree, years, variance)), MIN_LOG_DENSITY)
            weight = degree.prior * np.exp(log_density + log_odds[name])
            genders = product((1 - elder, elder), (1 - younger, younger))
            for title, (elder_chance, younger_chance) in zip(degree.titles, genders, strict=True):
                weights[title] += weight * elder_chance * younger_chance
    total = sum(weights.values())
    return {title: float(weight / total) for title, weight in weights.items()}
