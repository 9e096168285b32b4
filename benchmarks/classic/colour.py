"""Kinship from mean colour alone (Bordallo López, Boutellaa and Hadid, 2016). It exposes a shared photo."""

from typing import Self

import numpy as np
from skimage.color import rgb2lab
from sklearn.base import BaseEstimator

from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats


def describe(subject: Subject) -> Floats:
    chroma: Floats = rgb2lab(subject.pixels)[..., 1:].mean(axis=(0, 1))
    return chroma


class Estimator(BaseEstimator):  # type: ignore[misc]
    def fit(self, *_: object) -> Self:
        return self

    def predict(self, pairs: Floats) -> Floats:
        likeness: Floats = np.exp(-np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1) / 20)
        return likeness


METHOD = Method(describe, Estimator)
