"""Pairs of faces that belong together, and as many that do not."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from edge_runtime.arrays import Floats, Indices, unit
from training.data.datasets import Relation, Sample

TRIES = 16  # for each person or relation, so that none outweighs the rest
PAIRS_AT_ONCE = 10_000  # This bounds the memory that their vectors take.


@dataclass(frozen=True)
class Pairs:
    """Places in a list of samples, n x 2."""

    matching: Indices
    strangers: Indices

    def cosines(self, vectors: Floats) -> tuple[Floats, Indices]:
        """Of every pair, with 1 for those that match."""
        matches = np.repeat([1, 0], [len(self.matching), len(self.strangers)])
        return pair_cosines(vectors, np.concatenate([self.matching, self.strangers])), matches

    def auc(self, vectors: Floats) -> float:
        """How well the cosine tells matching pairs from strangers."""
        cosines, matches = self.cosines(unit(vectors))
        return float(roc_auc_score(matches, cosines)) if len(self.strangers) else 0


def pair_cosines(vectors: Floats, pairs: Indices) -> Floats:
    """Return the cosine of each pair, n x 2, of places among these unit vectors."""
    blocks = np.array_split(pairs, len(pairs) // PAIRS_AT_ONCE + 1)
    return np.concatenate([np.vecdot(vectors[block[:, 0]], vectors[block[:, 1]]) for block in blocks])


def same_person_pairs(samples: list[Sample]) -> Pairs:
    people = dict.fromkeys(sample.person for sample in samples)
    return related_pairs(samples, [Relation(person, person) for person in people if person])


def related_pairs(samples: list[Sample], relations: list[Relation]) -> Pairs:
    """Two faces from one picture share its light, which would pass for likeness, so they are never a pair."""
    rng, faces = np.random.default_rng(0), defaultdict(list)
    for place, sample in enumerate(samples):
        faces[sample.person].append(place)
    drawn = {
        pair
        for first, second, _ in relations
        if first in faces and second in faces
        for pair in zip(rng.choice(faces[first], TRIES), rng.choice(faces[second], TRIES), strict=True)
    }
    photos = [sample.picture for sample in samples]
    homes = [sample.home for sample in samples]
    matching = np.array(sorted((a, b) for a, b in drawn if photos[a] != photos[b]), int).reshape(-1, 2)
    shuffled = zip(matching[:, 0], rng.permutation(matching[:, 1]), strict=True)
    return Pairs(matching, np.array([(a, b) for a, b in shuffled if homes[a] != homes[b]], int).reshape(-1, 2))
