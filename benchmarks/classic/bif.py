"""Biologically inspired features with support vector regression (Guo, Mu, Fu and Huang, 2009)."""

from typing import Any

import cv2
import numpy as np
from skimage.util import view_as_windows
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.classic.method import INNER, Method, Subject, filtered, grey
from edge_runtime.arrays import Floats, unit

BANDS, TURNS = 8, 8


def _kernel(size: int, turn: int) -> Floats:
    """With the widths and wavelengths of the HMAX model."""
    sigma = 0.0036 * size**2 + 0.35 * size + 0.18
    kernel = cv2.getGaborKernel((size, size), sigma, turn * np.pi / TURNS, sigma / 0.8, 0.3, 0)
    return unit((kernel - kernel.mean()).ravel()).reshape(size, size)


BANK = [_kernel(5 + 2 * scale, turn) for scale in range(2 * BANDS) for turn in range(TURNS)]


def describe(subject: Subject) -> Floats:
    """S1 is the Gabor responses. C1 is the greater of two neighbouring scales, then its deviation in each window."""
    image = grey(subject.pixels[INNER], 60)
    simple = abs(filtered((image - image.mean()) / (image.std() + 1), BANK)).reshape(BANDS, 2, TURNS, 60, 60)
    windows = (
        view_as_windows(band, (1, side, side), (1, side // 2, side // 2))
        for band, side in zip(simple.max(axis=1), range(6, 22, 2), strict=True)
    )
    roots: Floats = np.sqrt(np.concatenate([each.std(axis=(-2, -1)).ravel() for each in windows]))
    return roots


def learner() -> Any:
    return make_pipeline(StandardScaler(), PCA(0.95), SVR(C=50, epsilon=1))


METHOD = Method(describe, learner)
