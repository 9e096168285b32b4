"""Provide the image steps that several classic methods share."""

from collections.abc import Iterable
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.feature import local_binary_pattern

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import resize

INNER_FACE = np.s_[18:106, 12:100]  # The part of an aligned crop that has no background.
INNER_SIZE = 88  # Its side, in pixels.
LBP_NEIGHBOURS = 8
LBP_RADIUS = 2  # Pixels.
LBP_PATTERNS = 59  # Eight neighbours have 58 uniform patterns, and all the others share one bin.
LBP_GRID = 8  # The zones along each side.
LBP_SIZE = LBP_GRID**2 * LBP_PATTERNS


def grey(pixels: Pixels, size: int) -> Pixels:
    """Return a picture in grey, size x size."""
    return resize(cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)), size, size)


def zones(image: NDArray[Any], count: int) -> NDArray[Any]:
    """Cut a square image into count x count zones, and return the pixels of each as one row."""
    side = len(image) // count
    covered = image[: side * count, : side * count]
    return covered.reshape(count, side, count, side).swapaxes(1, 2).reshape(count**2, -1)


def filter_responses(image: NDArray[Any], kernels: Iterable[Floats]) -> Floats:
    """Filter a grey image with each kernel. The result is kernels x height x width."""
    return np.array([cv2.filter2D(image.astype(np.float32), -1, kernel) for kernel in kernels])


def lbp_histograms(image: Pixels) -> Floats:
    """Return `LBP_SIZE` features of a grey image: the square root of each local binary pattern's share in each zone."""
    patterns = local_binary_pattern(image, LBP_NEIGHBOURS, LBP_RADIUS, "nri_uniform").astype(int)
    by_zone = zones(patterns, LBP_GRID)
    counts = np.concatenate([np.bincount(zone, minlength=LBP_PATTERNS) for zone in by_zone])
    roots: Floats = np.sqrt(counts / by_zone.shape[1])
    return roots
