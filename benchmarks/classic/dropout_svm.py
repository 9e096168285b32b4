"""Classify age group or gender by local binary patterns in a dropout SVM (Eidinger, Enbar and Hassner, 2014).

Their four-patch patterns are left out.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import LinearSVC

from benchmarks.classic.features import INNER_FACE, INNER_SIZE, grey, lbp_histograms
from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats

DROPOUT_RATE = 0.5
COPIES = 2  # Each face is shown this often, with other features dropped each time.


def describe(subject: Subject) -> Floats:
    """Return the histograms of the inner face's local binary patterns."""
    return lbp_histograms(grey(subject.pixels[INNER_FACE], INNER_SIZE))


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Trains linear SVMs, one against one, on copies of each face that lack a random share of its features."""

    def fit(self, features: Floats, classes: Floats) -> Self:
        """Learn from features, n x d, and each face's class."""
        self.mean_ = features.mean(axis=0)
        self.classes_, class_places = np.unique(classes, return_inverse=True)
        copies = np.tile(features - self.mean_, (COPIES, 1))
        kept = np.random.default_rng(0).random(copies.shape, np.float32) >= DROPOUT_RATE
        copies *= kept / (1 - DROPOUT_RATE)
        self.svm_ = OneVsOneClassifier(LinearSVC(C=0.02, dual=True, random_state=0))
        self.svm_.fit(copies, np.tile(class_places, COPIES))
        return self

    def predict(self, features: Floats) -> Floats:
        """Return each face's class."""
        classes: Floats = self.classes_[self.svm_.predict(features - self.mean_)]
        return classes


METHOD = Method(describe, Estimator)
