"""How far people resemble each other, over any number of photos, and how they would be related."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Indices
from edge_runtime.faces.face import Face

POOLED = 5  # the photos of each person for which `pooled_slope` and `pooled_threshold` hold
# For each kind of relation: the mean and the deviation of the years between two births; how alike the two are, beside
# a parent and a child; and its share of all relatives.
KINDS = {"sibling": (0, 7, 1.1, 0.3), "parent": (29, 7, 1, 0.58), "grandparent": (57, 10, 0.55, 0.12)}
TITLES = {"parent": (("mother", "father"), ("daughter", "son"))}
TITLES["grandparent"] = (("grandmother", "grandfather"), ("granddaughter", "grandson"))
SIBLINGS = ("sisters", "brother, sister", "brothers")
CLEAR = 0.5  # the quality from which a face counts in full
UNDATED = 12  # the deviation, in years, of the time between two photos without dates


@dataclass(frozen=True)
class Resemblance:
    """Between every two of some people."""

    cosines: Floats  # of their mean faces
    pooling: Floats  # 0 for one photo each, and towards 1 for many
    clarity: Floats  # of each person, up to 1: blurred faces all look alike

    @classmethod
    def of(
        cls, vectors: Floats, weights: Floats, owners: Indices, pictures: Iterable[Hashable], bias: float
    ) -> "Resemblance":
        """From faces, in the order of their `owners`: 0, 1 and so on.

        Two faces in one picture share its light and camera, which adds `bias` to their cosine. That is taken off.
        """
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        sums = np.add.reduceat(vectors * weights.astype(np.float32)[:, None], starts)
        products, present = sums @ sums.T, defaultdict(list)
        for picture, owner, weight in zip(pictures, owners.tolist(), weights.tolist(), strict=True):
            present[picture].append((owner, weight))
        for together in present.values():
            for (first, one), (second, other) in permutations(together, 2):
                products[first, second] -= bias * one * other * (first != second)
        lengths = np.linalg.norm(sums, axis=1) + 1e-9
        pooling = 1 - np.add.reduceat(weights**2, starts) / np.add.reduceat(weights, starts) ** 2
        clarity = np.minimum(np.maximum.reduceat(weights, starts) / CLEAR, 1).astype(np.float32)
        return cls(products / np.outer(lengths, lengths), (pooling[:, None] + pooling).astype(np.float32) / 2, clarity)

    @classmethod
    def between(cls, people: Sequence[Sequence[Face]], bias: float) -> "Resemblance":
        faces = [face for person in people for face in person]
        owners = np.repeat(np.arange(len(people)), [len(person) for person in people])
        vectors, weights = np.array([face.kinship for face in faces]), np.array([face.quality for face in faces])
        return cls.of(vectors, weights, owners, [face.picture or face for face in faces], bias)

    def log_odds(self, fitted: Mapping[str, Any], closeness: float = 1) -> Floats:
        """That two are relatives rather than strangers. A grandparent's `closeness` is about half a parent's."""
        share = self.pooling / (1 - 1 / POOLED)
        slope, threshold = (
            fitted[f"related_{name}"] * (1 - share) + fitted[f"pooled_{name}"] * share
            for name in ("slope", "threshold")
        )
        odds: Floats = slope * closeness * (self.cosines - closeness * threshold) * np.outer(*[self.clarity] * 2)
        return odds

    def to_families(self, person: int, families: Sequence[Sequence[int]]) -> Floats:
        """The cosine of one person's mean face to that of each family."""
        return np.array(
            [
                self.cosines[person, each].sum() / max(float(self.cosines[np.ix_(each, each)].sum()), 1) ** 0.5
                for each in families
            ]
        )


def gap_fit(kind: str, gap: ArrayLike, variance: ArrayLike) -> Floats:
    """The log density of an estimated gap between two births, with its own `variance`, in this kind of relation."""
    usual, deviation, *_ = KINDS[kind]
    total = np.add(variance, deviation**2)
    fit: Floats = -(np.subtract(gap, usual) ** 2) / total / 2 - np.log(2 * np.pi * total) / 2
    return fit


def relation_chances(
    gap: float, variance: float, maleness: tuple[float, float], odds: Mapping[str, float]
) -> dict[str, float]:
    """If two are related, the chance of each of the eleven relations, the elder named first.

    The first was born `gap` years before the second. `odds` has the log odds of their likeness, for each kind.
    """
    chances: dict[str, float] = defaultdict(float)
    for kind, (*_, share) in KINDS.items():
        for years, (elder, younger) in ((gap, maleness), (-gap, maleness[::-1])):
            weight = share * np.exp(max(float(gap_fit(kind, years, variance)), -200) + odds[kind])
            for old, young in ((0, 0), (0, 1), (1, 0), (1, 1)):
                title = f"{TITLES[kind][0][old]}, {TITLES[kind][1][young]}" if kind in TITLES else SIBLINGS[old + young]
                chances[title] += weight * abs(1 - old - elder) * abs(1 - young - younger)
    return {title: float(chance / sum(chances.values())) for title, chance in chances.items()}
