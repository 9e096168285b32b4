"""Wrinkle lines by the Hough transform, and a table from their counts to an age (Hayashi and others, 2002).

The probabilistic transform stands in for their digital templates.
"""

from functools import partial

import numpy as np
from skimage import color, exposure, feature, transform
from skimage.morphology import disk, erosion, thin
from sklearn.tree import DecisionTreeRegressor

from benchmarks.classic.method import INNER, Method, Subject, grey
from edge_runtime.arrays import Floats

SHORTEST, LONG = 4, 8  # pixels


def describe(subject: Subject) -> Floats:
    """How many short lines and how many long ones lie on the skin."""
    face = subject.pixels[INNER]
    hue, _, value = color.rgb2hsv(face).transpose(2, 0, 1)
    cheeks = np.s_[44:60, 14:74]
    near = np.cos(2 * np.pi * hue - np.angle(np.exp(2j * np.pi * hue[cheeks]).mean())) > 0.95
    skin = erosion(near & (value > 0.7 * np.median(value[cheeks])), disk(2))
    if not skin.any():
        return np.zeros(2)
    edges = thin(feature.canny(exposure.equalize_hist(grey(face, len(face)), mask=skin), 0.8, 0.2, 0.4) & skin)
    lines = np.reshape(transform.probabilistic_hough_line(edges, SHORTEST, SHORTEST, 1, rng=0), (-1, 2, 2))
    lengths = np.linalg.norm(lines[:, 0] - lines[:, 1], axis=1)
    return np.array([np.sum(lengths < LONG), np.sum(lengths >= LONG)], float)


# A tree's leaves are the table's cells, each with the median age of its faces.
METHOD = Method(
    describe, partial(DecisionTreeRegressor, criterion="absolute_error", max_leaf_nodes=16, min_samples_leaf=20)
)
