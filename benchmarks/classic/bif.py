"""Estimate age by biologically inspired features and support vector regression (Guo, Mu, Fu and Huang, 2009)."""

from typing import Any

import cv2
import numpy as np
from skimage.util import view_as_windows
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.classic.features import INNER_FACE, filter_responses, grey
from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats, unit

# These sizes are in pixels. Two neighbouring sizes of kernel make a band, and each band has its pooling window.
IMAGE_SIZE = 60
KERNEL_SIZES = range(5, 37, 2)
WINDOW_SIZES = range(6, 22, 2)
ORIENTATIONS = 8
KEPT_VARIANCE = 0.95  # PCA keeps the components that explain this share.


def _gabor_kernel(size: int, orientation: int) -> Floats:
    """Return a kernel of mean zero and length one, with the width and the wavelength of the HMAX model."""
    sigma = 0.0036 * size**2 + 0.35 * size + 0.18
    angle = orientation * np.pi / ORIENTATIONS
    kernel = cv2.getGaborKernel((size, size), sigma, angle, lambd=sigma / 0.8, gamma=0.3, psi=0)
    return unit((kernel - kernel.mean()).ravel()).reshape(size, size)


GABOR_BANK = [_gabor_kernel(size, orientation) for size in KERNEL_SIZES for orientation in range(ORIENTATIONS)]


def describe(subject: Subject) -> Floats:
    """Return the C1 features.

    S1 is the Gabor responses. C1 takes the greater of a band's two, and then its standard deviation in each window.
    """
    image = grey(subject.pixels[INNER_FACE], IMAGE_SIZE)
    s1 = abs(filter_responses((image - image.mean()) / (image.std() + 1), GABOR_BANK))
    bands = s1.reshape(len(WINDOW_SIZES), 2, ORIENTATIONS, IMAGE_SIZE, IMAGE_SIZE).max(axis=1)
    c1 = []
    for band, side in zip(bands, WINDOW_SIZES, strict=True):
        windows = view_as_windows(band, (1, side, side), step=(1, side // 2, side // 2))
        c1.append(windows.std(axis=(-2, -1)).ravel())
    roots: Floats = np.sqrt(np.concatenate(c1))
    return roots


def learner() -> Any:
    """Make the regressor from features to years."""
    return make_pipeline(StandardScaler(), PCA(KEPT_VARIANCE), SVR(C=50, epsilon=1))


METHOD = Method(describe, learner)
