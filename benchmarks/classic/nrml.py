"""Neighbourhood repulsed metric learning, and its multi-view form (Lu, Zhou, Tan, Shang and Zhou, 2014)."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from skimage.feature import hog
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA

from benchmarks.classic.method import Method, Subject, grey, lbp_histograms
from edge_runtime.arrays import Floats, unit

COMPONENTS, KEPT, NEIGHBOURS, ROUNDS, SHARING = 100, 40, 5, 5, 5


def lbp(subject: Subject) -> Floats:
    return lbp_histograms(grey(subject.pixels, 64), 8, 2)


def gradients(subject: Subject) -> Floats:
    image = grey(subject.pixels, 64)
    return np.concatenate([hog(image, 9, (cell, cell), (1, 1), "L1-sqrt") for cell in (4, 8)])


LBP_SIZE = 8 * 8 * 59


class Estimator(BaseEstimator):  # type: ignore[misc]
    """One projection for all views. It draws kin together, and pushes away the nearest faces of other families."""

    def __init__(self, splits: tuple[int, ...] = ()) -> None:
        self.splits = splits

    def fit(self, pairs: Floats, related: NDArray[np.bool_]) -> Self:
        kin = pairs[related]
        faces = np.split(kin.reshape(2 * len(kin), -1), self.splits, axis=1)
        self.reducers_ = [PCA(min(COMPONENTS, len(kin)), svd_solver="full").fit(view) for view in faces]
        views = self._views(kin)
        self.projection_, self.weights_ = np.eye(views.shape[-1]), np.full(len(views), 1 / len(views))
        for _ in range(ROUNDS):
            scatters = np.array([self._scatter(*view.swapaxes(0, 1)) for view in views])
            self.projection_ = np.linalg.eigh(np.tensordot(self.weights_**SHARING, scatters, 1))[1][:, -KEPT:]
            gains = np.einsum("ik,vij,jk->v", self.projection_, scatters, self.projection_) ** (-1 / (SHARING - 1))
            self.weights_ = gains / gains.sum()
        return self

    def predict(self, pairs: Floats) -> Floats:
        likeness: Floats = self.weights_ @ unit(self._views(pairs) @ self.projection_).prod(axis=2).sum(axis=2)
        return likeness

    def _views(self, pairs: Floats) -> Floats:
        """Views x pairs x 2 x components, half whitened."""
        views = zip(self.reducers_, np.split(pairs, self.splits, axis=2), strict=True)
        return np.array(
            [unit((view - pca.mean_) @ pca.components_.T / pca.explained_variance_**0.25) for pca, view in views]
        )

    def _scatter(self, parents: Floats, children: Floats) -> Floats:
        """The paper's H1 + H2 - H3."""
        total: Floats = -(parents - children).T @ (parents - children) / len(parents)
        for one, other in ((parents, children), (children, parents)):
            projected = other @ self.projection_
            nearest = cdist(projected, projected).argsort(axis=1)[:, 1 : NEIGHBOURS + 1]
            gaps = (one[:, None] - other[nearest]).reshape(-1, one.shape[1])
            total += gaps.T @ gaps / len(gaps)
        return total


LBP, HOG = Method(lbp, Estimator), Method(gradients, Estimator)
MULTI_VIEW = Method(lambda subject: np.r_[lbp(subject), gradients(subject)], partial(Estimator, (LBP_SIZE,)))
