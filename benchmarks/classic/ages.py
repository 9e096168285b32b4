"""Estimate age by AGES, the aging pattern subspace (Geng, Zhou and Smith-Miles, 2007).

Its features are an appearance model, made from the landmarks that come with FG-NET.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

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

TEXTURE_SIZE = 56  # The long side of the mean shape, in pixels.
SHAPE_WEIGHT = 0.03  # For each pixel, so that shape and texture vary about as much.
OUTSIDE = -1  # This marks the pixels that the mean shape does not cover.
APPEARANCE_COMPONENTS = 200
MIN_FACES_PER_COMPONENT = 4  # A small training set gets fewer components.
SUBSPACE_DIMENSIONS = 20
ROUNDS = 20  # Each fits the subspace, and then fills in the missing faces from it.


class MeanShape(NamedTuple):
    """Holds the shape that every face is warped to."""

    landmarks: Floats  # 68 x 2.
    raster: Raster


def describe(subject: Subject) -> Floats:
    """Return the face's shape, followed by its texture once that shape is warped away."""
    folder = subject.path.parent.with_name("points")
    landmarks = _read_landmarks(folder / f"{subject.path.stem.lower()}.pts")
    mean = _mean_shape(folder)
    shape = transform(landmarks, similarity(landmarks, mean.landmarks)).ravel()

    places = mean.raster.spread(landmarks, outside=OUTSIDE)
    image = cv2.blur(cv2.cvtColor(Photo(subject.path).pixels(), cv2.COLOR_RGB2GRAY), (3, 3))
    texture = sampled(image.astype(np.float32), places)[(places != OUTSIDE).any(axis=2)]
    return np.hstack([SHAPE_WEIGHT * shape, unit(texture - texture.mean())])


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Learns a subspace of aging patterns. A pattern is one person's faces in order of age, most of them missing."""

    def fit(self, features: Floats, ages: Floats, people: NDArray[Any]) -> Self:
        """Learn from n faces: their features, n x d, their ages in years, and whose they are."""
        components = min(APPEARANCE_COMPONENTS, len(ages) // MIN_FACES_PER_COMPONENT)
        self.reducer_ = make_pipeline(PCA(components, random_state=0), LinearDiscriminantAnalysis())
        faces = self.reducer_.fit_transform(features, ages)

        self.ages_, age_places = np.unique(ages, return_inverse=True)
        names, person_places = np.unique(people, return_inverse=True)
        patterns = np.full((len(names), len(self.ages_), faces.shape[1]), np.nan)
        patterns[person_places, age_places] = faces

        mean, basis = _fit_subspace(patterns, min(SUBSPACE_DIMENSIONS, faces.shape[1] // 2))
        self.means_ = mean.reshape(len(self.ages_), -1)
        basis_by_age = basis.T.reshape(len(self.ages_), faces.shape[1], -1)
        self.projections_ = basis_by_age @ np.linalg.pinv(basis_by_age)
        return self

    def predict(self, features: Floats) -> Floats:
        """Return for each face the age at whose place in a pattern the subspace rebuilds it best."""
        offsets = self.reducer_.transform(features)[:, None] - self.means_  # Faces x ages x components.
        rebuilt = np.einsum("aij,naj->nai", self.projections_, offsets)
        ages: Floats = self.ages_[np.linalg.norm(offsets - rebuilt, axis=2).argmin(axis=1)]
        return ages


METHOD = Method(describe, Estimator)


def _fit_subspace(patterns: Floats, dimensions: int) -> tuple[Floats, Floats]:
    """Return the mean and the basis of flattened patterns. They are people x ages x components, with NaN if missing."""
    known = ~np.isnan(patterns.reshape(len(patterns), -1))
    filled = np.where(np.isnan(patterns), np.nanmean(patterns, axis=0), patterns).reshape(known.shape)
    for _ in range(ROUNDS):
        mean = filled.mean(axis=0)
        centred = filled - mean
        # There are far fewer people than columns, so the principal components come from the Gram matrix.
        _, eigenvectors = np.linalg.eigh(centred @ centred.T)
        basis = unit(eigenvectors[:, -dimensions:].T @ centred)
        for pattern, seen in zip(filled, known, strict=True):
            coordinates = np.linalg.lstsq(basis[:, seen].T, (pattern - mean)[seen])[0]
            pattern[~seen] = (mean + coordinates @ basis)[~seen]
    return mean, basis


def _read_landmarks(file: Path) -> Floats:
    return np.loadtxt(file, skiprows=3, comments="}")


@cache
def _mean_shape(folder: Path) -> MeanShape:
    shapes = [_read_landmarks(file) for file in sorted(folder.glob("*.pts"))]
    mean = np.mean([transform(shape, similarity(shape, shapes[0])) for shape in shapes], axis=0)
    mean = (mean - mean.min(axis=0)) * (TEXTURE_SIZE - 1) / np.ptp(mean, axis=0).max()
    return MeanShape(mean, Raster(mean, Delaunay(mean).simplices, (TEXTURE_SIZE, TEXTURE_SIZE)))
