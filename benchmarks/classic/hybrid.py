"""Estimate age by the hybrid filter (Karthikeyan and Balakrishnan, 2018): Gabor features and wrinkles, in an SVM."""

from functools import partial
from typing import Any, Literal, Self

import numpy as np
from scipy.ndimage import convolve
from skimage import exposure, filters
from skimage.morphology import skeletonize
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.classic.features import INNER_FACE, INNER_SIZE, filter_responses, grey, zones
from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats

FREQUENCIES = [0.25 / 2 ** (scale / 2) for scale in range(4)]  # In cycles a pixel, half an octave apart.
ORIENTATIONS = 6
GABOR_BANK = [
    filters.gabor_kernel(frequency, orientation * np.pi / ORIENTATIONS)
    for frequency in FREQUENCIES
    for orientation in range(ORIENTATIONS)
]
GABOR_GRIDS = (1, 2, 4)  # Each response is summed up over the whole face, its quarters and its sixteenths.
WRINKLE_FILTERS = 2 * ORIENTATIONS  # Only the two finest scales answer to wrinkles.
WRINKLE_RESPONSE = -0.012  # A response below this is a valley in the skin.
WRINKLE_GRID = 4
LAST_DECADE = 7  # It holds everyone from 70 on.


def decade_of(ages: Floats) -> Floats:
    """Return the number of each age's decade, from 0 to `LAST_DECADE`. NaN stays NaN."""
    return np.minimum(ages // 10, LAST_DECADE)


def describe(subject: Subject) -> Floats:
    """Return the means and deviations of the Gabor magnitudes, followed by counts of the wrinkles' minutiae."""
    image = exposure.equalize_hist(filters.gaussian(grey(subject.pixels[INNER_FACE], INNER_SIZE), sigma=0.6))
    real = filter_responses(image, map(np.real, GABOR_BANK))
    imaginary = filter_responses(image, map(np.imag, GABOR_BANK))
    features = []
    for magnitude in np.hypot(real, imaginary):
        for grid in GABOR_GRIDS:
            by_zone = zones(magnitude, grid)
            features += [by_zone.mean(axis=1), by_zone.std(axis=1)]

    wrinkles = skeletonize(real[:WRINKLE_FILTERS].min(axis=0) < WRINKLE_RESPONSE)
    neighbours = convolve(wrinkles.astype(int), np.ones((3, 3), int)) - 1
    endings = wrinkles & (neighbours == 1)
    forks = wrinkles & (neighbours >= 3)
    features += [zones(points, WRINKLE_GRID).sum(axis=1) for points in (wrinkles, endings, forks)]
    return np.concatenate(features)


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Classifies faces by age, in one of the paper's three ways.

    `group` gives the middle of a decade. `single` has a class for each year. `hierarchical` finds the decade, and
    then the year within it.
    """

    def __init__(self, levels: Literal["group", "single", "hierarchical"]) -> None:
        self.levels = levels

    def fit(self, features: Floats, ages: Floats) -> Self:
        """Learn from features, n x d, and ages in years."""
        middles = 10 * decade_of(ages) + 5
        self.first_level_ = _fit_svm(features, ages if self.levels == "single" else middles)
        self.second_level_ = {}
        if self.levels == "hierarchical":
            for middle in np.unique(middles):
                self.second_level_[middle] = _fit_svm(features[middles == middle], ages[middles == middle])
        return self

    def predict(self, features: Floats) -> Floats:
        """Return each face's age in years."""
        coarse = self.first_level_.predict(features)
        ages: Floats = coarse.copy()
        for middle in self.second_level_.keys() & set(coarse):
            ages[coarse == middle] = self.second_level_[middle].predict(features[coarse == middle])
        return ages


GROUP = Method(describe, partial(Estimator, "group"))
SINGLE = Method(describe, partial(Estimator, "single"))
HIERARCHICAL = Method(describe, partial(Estimator, "hierarchical"))


def _fit_svm(features: Floats, classes: Floats) -> Any:
    classifier = SVC(C=10) if np.ptp(classes) else DummyClassifier()  # An SVM refuses to learn a single class.
    return make_pipeline(StandardScaler(), classifier).fit(features, classes)
