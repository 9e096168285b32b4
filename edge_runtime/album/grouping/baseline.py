"""Remove the look that all of an album's people share, such as one country, one film stock or being babies.

What everyone has in common is no sign that two faces are one person.
"""

import numpy as np

from edge_runtime.arrays import Floats, knot_weights, unit

# The common look is measured at five ages. They are spaced by the logarithm of the age plus an offset, because young
# faces change fastest.
AGE_OFFSET = 3
AGE_KNOTS = np.log(np.array([0, 5, 12, 25, 57]) + AGE_OFFSET)
SAMPLE_SIZE = 1500  # Faces. It bounds the square matrix of their cosines.
BLOCK_SIZE = 10_000  # Faces that are corrected at once. It bounds the temporary arrays.
PRIOR_PEOPLE = 40  # The mean of fewer people is largely their own looks, so it counts for less than half.
SAME_PERSON_MARGIN = 0.1  # This far above the threshold for grouping, two faces are counted as one person.


class Baseline:
    """Holds the album's mean identity at each age."""

    def __init__(self, identities: Floats, ages: Floats, threshold: float) -> None:
        """Measure it on `identities` (faces, channels) and `ages` (faces,), given the threshold for grouping."""
        step = len(ages) // SAMPLE_SIZE + 1
        sample = identities[::step].astype(np.float32)
        # Each person counts about once, however many faces they have.
        faces_of_person = (sample @ sample.T > threshold + SAME_PERSON_MARGIN).sum(axis=1, keepdims=True).clip(1)
        weights = _age_weights(ages[::step]) / faces_of_person
        # The mean of all ages is shrunk towards zero, and that of each age towards the mean of all.
        overall = weights.sum(axis=1) @ sample / (weights.sum() + PRIOR_PEOPLE)
        self._means = (weights.T @ sample + PRIOR_PEOPLE * overall) / (weights.sum(axis=0)[:, None] + PRIOR_PEOPLE)

    def remove(self, identities: Floats, ages: Floats) -> None:
        """Subtract the mean at its age from each identity, in place, and scale it back to length one."""
        for start in range(0, len(ages), BLOCK_SIZE):
            block = slice(start, start + BLOCK_SIZE)
            identities[block] = unit(identities[block] - _age_weights(ages[block]) @ self._means)


def _age_weights(ages: Floats) -> Floats:
    """Return how near each age is to each knot, in shape (faces, knots)."""
    return knot_weights(np.log(ages.clip(0) + AGE_OFFSET), AGE_KNOTS).astype(np.float32)
