"""Verify kinship by mean colour alone (Bordallo López, Boutellaa and Hadid, 2016).

It knows nothing of faces, so its score shows how far a test set's pairs give themselves away by sharing a photo.
"""

from typing import Self

import numpy as np
from skimage.color import rgb2lab
from sklearn.base import BaseEstimator

from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats

CHROMA_SCALE = 20  # In CIELAB units. It only spreads the similarities over the thresholds that are tried.


def describe(subject: Subject) -> Floats:
    """Return the picture's mean a* and b* in CIELAB."""
    chroma: Floats = rgb2lab(subject.pixels)[..., 1:].mean(axis=(0, 1))
    return chroma


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Scores a pair by how near its two colours are."""

    def fit(self, *_: object) -> Self:
        """Do nothing, as there is nothing to learn."""
        return self

    def predict(self, pairs: Floats) -> Floats:
        """Return the similarity, from 0 to 1, of each pair of colours, n x 2 x 2."""
        similarities: Floats = np.exp(-np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1) / CHROMA_SCALE)
        return similarities


METHOD = Method(describe, Estimator)
