"""Verify kinship by neighbourhood repulsed metric learning, NRML (Lu, Zhou, Tan, Shang and Zhou, 2014).

A view is one kind of feature. The multi-view form learns one projection for all of them, and a weight for each.
"""

from functools import partial
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from skimage.feature import hog
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA

from benchmarks.classic.features import LBP_SIZE, grey, lbp_histograms
from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats, Mask, unit

CHIP_SIZE = 64  # KinFaceW's, in pixels.
HOG_ORIENTATIONS = 9
HOG_CELLS = (4, 8)  # Their sides, in pixels.
PCA_COMPONENTS = 100  # For each view.
WHITENING_POWER = 0.25  # Of the variance, so half of a full whitening. It was chosen on FIW's training families.
PROJECTED_SIZE = 40
NEIGHBOURS = 5  # This many of the nearest faces of other families are pushed away from each face.
ROUNDS = 5  # The neighbours depend on the projection, so the two are found in turn.
WEIGHT_EXPONENT = 5  # The greater it is, the more evenly the views are weighted.


def describe_lbp(subject: Subject) -> Floats:
    """Return the histograms of a chip's local binary patterns."""
    return lbp_histograms(grey(subject.pixels, CHIP_SIZE))


def describe_hog(subject: Subject) -> Floats:
    """Return the histograms of a chip's oriented gradients, at two sizes of cell."""
    image = grey(subject.pixels, CHIP_SIZE)
    return np.concatenate([hog(image, HOG_ORIENTATIONS, (cell, cell), (1, 1), "L1-sqrt") for cell in HOG_CELLS])


def describe_both(subject: Subject) -> Floats:
    """Return both views, one after the other."""
    return np.concatenate([describe_lbp(subject), describe_hog(subject)])


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Learns a projection that draws kin together, and pushes away the nearest faces of other families."""

    def __init__(self, splits: tuple[int, ...] = ()) -> None:
        """Take the places in the features at which each further view begins."""
        self.splits = splits

    def fit(self, pairs: Floats, related: Mask) -> Self:
        """Learn from the features of a parent and a child, n x 2 x d. Only the related pairs are used."""
        kin = pairs[related]
        faces_by_view = np.split(kin.reshape(2 * len(kin), -1), self.splits, axis=1)
        self.reducers_ = [PCA(min(PCA_COMPONENTS, len(kin)), svd_solver="full").fit(view) for view in faces_by_view]
        views = self._reduced_views(kin)
        self.projection_ = np.eye(views.shape[-1])
        self.weights_ = np.full(len(views), 1 / len(views))
        for _ in range(ROUNDS):
            scatters = np.array([self._scatter(parents=view[:, 0], children=view[:, 1]) for view in views])
            _, eigenvectors = np.linalg.eigh(np.tensordot(self.weights_**WEIGHT_EXPONENT, scatters, 1))
            self.projection_ = eigenvectors[:, -PROJECTED_SIZE:]
            traces = np.einsum("ik,vij,jk->v", self.projection_, scatters, self.projection_)
            weights = traces ** (-1 / (WEIGHT_EXPONENT - 1))
            self.weights_ = weights / weights.sum()
        return self

    def predict(self, pairs: Floats) -> Floats:
        """Return each pair's cosine after the projection, as the weighted mean of the views."""
        projected = unit(self._reduced_views(pairs) @ self.projection_)
        cosines = projected.prod(axis=2).sum(axis=2)  # Views x pairs.
        similarities: Floats = self.weights_ @ cosines
        return similarities

    def _reduced_views(self, pairs: Floats) -> Floats:
        """Return unit vectors of partly whitened components, views x pairs x 2 x components."""
        views = []
        for pca, view in zip(self.reducers_, np.split(pairs, self.splits, axis=2), strict=True):
            components = (view - pca.mean_) @ pca.components_.T
            views.append(unit(components / pca.explained_variance_**WHITENING_POWER))
        return np.array(views)

    def _scatter(self, parents: Floats, children: Floats) -> Floats:
        """Return the paper's H1 + H2 - H3: the scatter between faces and their kin's neighbours, less that of kin."""
        total: Floats = -(parents - children).T @ (parents - children) / len(parents)
        for faces, kin in ((parents, children), (children, parents)):
            projected = kin @ self.projection_
            nearest = cdist(projected, projected).argsort(axis=1)[:, 1 : NEIGHBOURS + 1]
            differences = (faces[:, None] - kin[nearest]).reshape(-1, faces.shape[1])
            total += differences.T @ differences / len(differences)
        return total


LBP = Method(describe_lbp, Estimator)
HOG = Method(describe_hog, Estimator)
MULTI_VIEW = Method(describe_both, partial(Estimator, splits=(LBP_SIZE,)))
