"""Pairs of faces that belong together, and as many that do not."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from edge_runtime.arrays import Floats, Indices, unit
from training.data.datasets import Relation, Sample

DRAWS = 16  # This many pairs are drawn for each person or relation, so that none outweighs the rest.
PAIRS_AT_ONCE = 10_000  # This bounds the memory that their vectors take.


@dataclass(frozen=True)
class Pairs:
    """Two lists of pairs, each n x 2, of places in a list of samples."""

    matching: Indices
    strangers: Indices

    def cosines(self, vectors: Floats) -> tuple[Floats, Indices]:
        """Return the cosine of every pair of these unit vectors, and a label that is 1 for those that match."""
        matches = np.repeat([1, 0], [len(self.matching), len(self.strangers)])
        return pair_cosines(vectors, np.concatenate([self.matching, self.strangers])), matches

    def auc(self, vectors: Floats) -> float:
        """Return how well the cosine tells matching pairs from strangers, as the area under the ROC curve."""
        cosines, matches = self.cosines(unit(vectors))
        return float(roc_auc_score(matches, cosines)) if len(self.strangers) else 0


def pair_cosines(vectors: Floats, pairs: Indices) -> Floats:
    """Return the cosine of each pair, n x 2, of places among these unit vectors."""
    blocks = np.array_split(pairs, len(pairs) // PAIRS_AT_ONCE + 1)
    return np.concatenate([np.vecdot(vectors[block[:, 0]], vectors[block[:, 1]]) for block in blocks])


def same_person_pairs(samples: list[Sample]) -> Pairs:
    """Draw pairs of photos of one person, and pairs of strangers."""
    people = dict.fromkeys(sample.person for sample in samples)
    return related_pairs(samples, [Relation(person, person) for person in people if person])


def related_pairs(samples: list[Sample], relations: list[Relation]) -> Pairs:
    """Draw pairs of photos of relatives. The strangers are the same faces, shuffled across families.

    Two faces from one picture share its light, which would pass for likeness, so they are never a pair.
    """
    rng = np.random.default_rng(0)
    faces = defaultdict(list)
    for place, sample in enumerate(samples):
        faces[sample.person].append(place)
    drawn: set[tuple[int, int]] = set()
    for first, second, _ in relations:
        if first in faces and second in faces:
            drawn.update(zip(rng.choice(faces[first], DRAWS), rng.choice(faces[second], DRAWS), strict=True))
    matching = _as_pairs(sorted((a, b) for a, b in drawn if samples[a].picture != samples[b].picture))
    shuffled = zip(matching[:, 0], rng.permutation(matching[:, 1]), strict=True)
    return Pairs(matching, _as_pairs([(a, b) for a, b in shuffled if samples[a].home != samples[b].home]))


def _as_pairs(pairs: list[tuple[int, int]]) -> Indices:
    return np.array(pairs, int).reshape(-1, 2)
