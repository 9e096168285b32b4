"""The hybrid filter (Karthikeyan and Balakrishnan, 2018): Gabor features and wrinkle minutiae, in a multi-class SVM."""

from functools import partial
from typing import Any, Self

import numpy as np
from scipy.ndimage import convolve
from skimage import exposure, filters
from skimage.morphology import skeletonize
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.classic.method import INNER, Method, Subject, filtered, grey, zones
from edge_runtime.arrays import Floats

BANK = [filters.gabor_kernel(0.25 / 2 ** (scale / 2), turn * np.pi / 6) for scale in range(4) for turn in range(6)]
DECADES = 8


def describe(subject: Subject) -> Floats:
    image = exposure.equalize_hist(filters.gaussian(grey(subject.pixels[INNER], 88), 0.6))
    real, imaginary = (filtered(image, map(part, BANK)) for part in (np.real, np.imag))
    parts = [zones(magnitude, count) for magnitude in np.hypot(real, imaginary) for count in (1, 2, 4)]
    gabor = [statistic(part, axis=1) for part in parts for statistic in (np.mean, np.std)]

    lines = skeletonize(real[:12].min(axis=0) < -0.012)  # valleys of the finer filters, thinned
    neighbours = convolve(lines.astype(int), np.ones((3, 3), int)) - 1
    endings, forks = lines & (neighbours == 1), lines & (neighbours >= 3)
    return np.concatenate(gabor + [zones(points, 4).sum(axis=1) for points in (lines, endings, forks)])


class Estimator(BaseEstimator):  # type: ignore[misc]
    """`group` gives a decade's middle; `single` has a class for each year; `hierarchical` does one, then the other."""

    def __init__(self, levels: str) -> None:
        self.levels = levels

    def fit(self, features: Floats, ages: Floats) -> Self:
        decades = np.minimum(ages // 10, DECADES - 1)
        self.first_ = _svm(features, ages if self.levels == "single" else 10 * decades + 5)
        within = np.unique(decades) if self.levels == "hierarchical" else ()
        self.second_ = {10 * each + 5: _svm(features[decades == each], ages[decades == each]) for each in within}
        return self

    def predict(self, features: Floats) -> Floats:
        first = self.first_.predict(features)
        ages: Floats = first.copy()
        for middle in self.second_.keys() & set(first):
            ages[first == middle] = self.second_[middle].predict(features[first == middle])
        return ages


def _svm(features: Floats, classes: Floats) -> Any:
    return make_pipeline(StandardScaler(), SVC(C=10) if np.ptp(classes) else DummyClassifier()).fit(features, classes)


GROUP, SINGLE, HIERARCHICAL = (
    Method(describe, partial(Estimator, each)) for each in ("group", "single", "hierarchical")
)
