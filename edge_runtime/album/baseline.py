"""What all of an album's people have in common, such as one country, one film stock or being babies, is no likeness."""

import numpy as np

from edge_runtime.arrays import Floats, knot_weights, unit

AGES = np.log([3, 8, 15, 28, 60])  # plus three years, at which the common look is measured
SAMPLE, BLOCK = 1500, 10_000  # faces
FEW_PEOPLE = 40  # the mean of fewer is much their own looks, so it counts for less than half
SAME = 0.1  # above the threshold for grouping


class Baseline:
    def __init__(self, identities: Floats, ages: Floats, threshold: float) -> None:
        """Each person counts about once: a face is shared out among those that are surely the same."""
        step = len(ages) // SAMPLE + 1
        sample = identities[::step].astype(np.float32)
        weights = _nearness(ages[::step]) / (sample @ sample.T > threshold + SAME).sum(axis=1, keepdims=True).clip(1)
        overall = weights.sum(axis=1) @ sample / (weights.sum() + FEW_PEOPLE)
        self._looks = (weights.T @ sample + FEW_PEOPLE * overall) / (weights.sum(axis=0)[:, None] + FEW_PEOPLE)

    def remove(self, identities: Floats, ages: Floats) -> None:
        """In place."""
        for start in range(0, len(ages), BLOCK):
            block = slice(start, start + BLOCK)
            identities[block] = unit(identities[block] - _nearness(ages[block]) @ self._looks)


def _nearness(ages: Floats) -> Floats:
    return knot_weights(np.log(ages.clip(0) + 3), AGES).astype(np.float32)
