"""The one interface of the classic methods, and the image steps that several share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from skimage.feature import local_binary_pattern

from edge_runtime.arrays import Floats, Pixels

INNER = np.s_[18:106, 12:100]  # of an aligned crop: the face without its background


class Subject(NamedTuple):
    path: Path
    pixels: Pixels  # an aligned crop, or a kinship set's own chip


@dataclass(frozen=True)
class Method:
    """`learner` makes a scikit-learn estimator of the features.

    One that predicts kinship takes pairs of features, and gives a likeness from -1 to 1. One whose `fit` takes `people`
    is told whose each face is.
    """

    describe: Callable[[Subject], Floats]
    learner: Callable[[], Any]


def grey(pixels: Pixels, size: int) -> Pixels:
    return cast(
        Pixels, cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (size, size), interpolation=cv2.INTER_AREA)
    )


def zones(image: Any, count: int) -> Any:
    """The pixels of each of count x count zones, as rows."""
    side = len(image) // count
    return image[: side * count, : side * count].reshape(count, side, count, side).swapaxes(1, 2).reshape(count**2, -1)


def filtered(image: Any, kernels: Iterable[Floats]) -> Floats:
    return np.array([cv2.filter2D(image.astype(np.float32), -1, kernel) for kernel in kernels])


def lbp_histograms(image: Pixels, count: int, radius: int) -> Floats:
    """The roots of the shares of the 59 uniform patterns, in each zone."""
    codes = zones(local_binary_pattern(image, 8, radius, "nri_uniform").astype(int), count)
    roots: Floats = np.sqrt(np.concatenate([np.bincount(zone, minlength=59) for zone in codes]) / codes.shape[1])
    return roots
