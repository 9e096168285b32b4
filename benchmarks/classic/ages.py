"""The aging pattern subspace, AGES (Geng, Zhou and Smith-Miles, 2007), on an appearance model of FG-NET's landmarks."""

from functools import cache
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats, unit
from edge_runtime.faces.ageing.raster import Raster
from edge_runtime.faces.ageing.tones import sampled
from edge_runtime.faces.align import similarity, transform
from edge_runtime.photo.photo import Photo

SIDE, APPEARANCE, SUBSPACE, ROUNDS = 56, 200, 20, 20
SHAPE_WEIGHT = 0.03  # for each pixel, so that shape and texture vary about as much


def describe(subject: Subject) -> Floats:
    """The shape, and the texture once that shape is warped away."""
    folder = subject.path.parent.with_name("points")
    points, (mean, raster) = _points(folder / f"{subject.path.stem.lower()}.pts"), _frame(folder)
    places = raster.spread(points, outside=-1)
    image = cv2.blur(cv2.cvtColor(Photo(subject.path).pixels(), cv2.COLOR_RGB2GRAY), (3, 3))
    texture = sampled(image.astype(np.float32), places)[(places != -1).any(axis=2)]
    return np.hstack(
        [SHAPE_WEIGHT * transform(points, similarity(points, mean)).ravel(), unit(texture - texture.mean())]
    )


def _points(file: Path) -> Floats:
    return np.loadtxt(file, skiprows=3, comments="}")


@cache
def _frame(folder: Path) -> tuple[Floats, Raster]:
    shapes = [_points(file) for file in sorted(folder.glob("*.pts"))]
    mean = np.mean([transform(shape, similarity(shape, shapes[0])) for shape in shapes], axis=0)
    mean = (mean - mean.min(axis=0)) * (SIDE - 1) / np.ptp(mean, axis=0).max()
    return mean, Raster(mean, Delaunay(mean).simplices, (SIDE, SIDE))


class Estimator(BaseEstimator):  # type: ignore[misc]
    def fit(self, features: Floats, ages: Floats, people: NDArray[Any]) -> Self:
        """A person's pattern is their faces in order of age. The subspace and the missing ones fit each other."""
        appearance = PCA(min(APPEARANCE, len(ages) // 4), random_state=0)
        self.model_ = make_pipeline(appearance, LinearDiscriminantAnalysis())
        faces = self.model_.fit_transform(features, ages)
        (self.ages_, columns), (_, rows) = (np.unique(each, return_inverse=True) for each in (ages, people))
        patterns = np.full((rows.max() + 1, len(self.ages_), faces.shape[1]), np.nan)
        patterns[rows, columns] = faces
        known = ~np.isnan(patterns.reshape(len(patterns), -1))
        filled = np.where(np.isnan(patterns), np.nanmean(patterns, axis=0), patterns).reshape(known.shape)
        for _ in range(ROUNDS):
            mean = filled.mean(axis=0)
            centred = filled - mean
            basis = unit(np.linalg.eigh(centred @ centred.T)[1][:, -min(SUBSPACE, faces.shape[1] // 2) :].T @ centred)
            for pattern, seen in zip(filled, known, strict=True):
                place = np.linalg.lstsq(basis[:, seen].T, (pattern - mean)[seen])[0]
                pattern[~seen] = (mean + place @ basis)[~seen]
        self.means_ = mean.reshape(patterns.shape[1:])
        by_age = basis.T.reshape(*self.means_.shape, -1)
        self.projections_ = by_age @ np.linalg.pinv(by_age)
        return self

    def predict(self, features: Floats) -> Floats:
        """The place in a pattern at which the subspace rebuilds the face best."""
        offsets = self.model_.transform(features)[:, None] - self.means_
        errors = np.linalg.norm(offsets - np.einsum("aij,naj->nai", self.projections_, offsets), axis=2)
        ages: Floats = self.ages_[errors.argmin(axis=1)]
        return ages


METHOD = Method(describe, Estimator)
