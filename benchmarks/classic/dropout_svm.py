"""Local binary patterns in a dropout SVM (Eidinger, Enbar and Hassner, 2014), without their four-patch patterns."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import LinearSVC

from benchmarks.classic.method import INNER, Method, Subject, grey, lbp_histograms
from edge_runtime.arrays import Floats

DROPPED, COPIES = 0.5, 2


def describe(subject: Subject) -> Floats:
    return lbp_histograms(grey(subject.pixels[INNER], 88), 8, 2)


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Linear SVMs, one against one, on copies of each face that lack a random share of its features."""

    def fit(self, features: Floats, classes: Floats) -> Self:
        self.mean_ = features.mean(axis=0)
        self.classes_, places = np.unique(classes, return_inverse=True)
        copies = np.tile(features - self.mean_, (COPIES, 1))
        copies *= (np.random.default_rng(0).random(copies.shape, np.float32) >= DROPPED) / (1 - DROPPED)
        self.svm_ = OneVsOneClassifier(LinearSVC(C=0.02, dual=True, random_state=0)).fit(
            copies, np.tile(places, COPIES)
        )
        return self

    def predict(self, features: Floats) -> Floats:
        classes: Floats = self.classes_[self.svm_.predict(features - self.mean_)]
        return classes


METHOD = Method(describe, Estimator)
