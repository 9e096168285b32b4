"""Estimate age by counting wrinkle lines with the Hough transform, and a look-up table (Hayashi and others, 2002).

The probabilistic transform stands in for their digital templates.
"""

from typing import Any

import numpy as np
from skimage import color, exposure, feature, transform
from skimage.morphology import disk, erosion, thin
from sklearn.tree import DecisionTreeRegressor

from benchmarks.classic.features import INNER_FACE, INNER_SIZE, grey
from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats, Mask, Pixels

MIN_LINE = 4  # Pixels. Anything shorter is no wrinkle.
MIN_LONG_LINE = 8
CHEEKS = np.s_[44:60, 14:74]  # The part of the inner face that gives the skin's colour.
MIN_HUE_COSINE = 0.95  # Skin is within about 18° of the cheeks' hue, ...
MIN_BRIGHTNESS = 0.7  # ... and has at least this share of their brightness, which leaves out the eyes and the brows.
SKIN_MARGIN = 2  # Pixels are dropped this far from the skin's edge, which would pass for a line.


def describe(subject: Subject) -> Floats:
    """Return how many short lines, and how many long ones, lie on the skin."""
    face = subject.pixels[INNER_FACE]
    skin = _skin(face)
    if not skin.any():
        return np.zeros(2)
    image = exposure.equalize_hist(grey(face, INNER_SIZE), mask=skin)
    edges = thin(feature.canny(image, sigma=0.8, low_threshold=0.2, high_threshold=0.4) & skin)
    lines = transform.probabilistic_hough_line(edges, threshold=MIN_LINE, line_length=MIN_LINE, line_gap=1, rng=0)
    ends = np.reshape(lines, (-1, 2, 2))
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    return np.array([np.sum(lengths < MIN_LONG_LINE), np.sum(lengths >= MIN_LONG_LINE)], float)


def learner() -> Any:
    """Make the look-up table. It is a tree whose leaves are the cells, each with the median age of its faces."""
    return DecisionTreeRegressor(criterion="absolute_error", max_leaf_nodes=16, min_samples_leaf=20)


METHOD = Method(describe, learner)


def _skin(face: Pixels) -> Mask:
    hue, _, brightness = color.rgb2hsv(face).transpose(2, 0, 1)
    angles = 2 * np.pi * hue
    cheek_angle = np.angle(np.exp(1j * angles[CHEEKS]).mean())  # Hue goes round, so this is a circular mean.
    same_hue = np.cos(angles - cheek_angle) > MIN_HUE_COSINE
    bright = brightness > MIN_BRIGHTNESS * np.median(brightness[CHEEKS])
    skin: Mask = erosion(same_hue & bright, disk(SKIN_MARGIN))
    return skin
