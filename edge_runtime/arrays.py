"""Array types and the bits of arithmetic that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.uint8]  # An RGB image, of shape (height, width, 3).
Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]


def unit(vectors: Floats) -> Floats:
    """Scale each vector on the last axis to length one (L2 normalisation). A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def sigmoid(logits: ArrayLike) -> Floats:
    """Convert log odds to probabilities."""
    probabilities: Floats = 0.5 + 0.5 * np.tanh(np.asarray(logits) / 2)  # This form cannot overflow.
    return probabilities


def knot_weights(places: ArrayLike, knots: ArrayLike) -> Floats:
    """Return each knot's weight in linear interpolation at `places`, as an array of shape (*places.shape, knots)."""
    along = np.asarray(knots, float)
    return np.stack([np.interp(np.asarray(places, float), along, one) for one in np.eye(len(along))], axis=-1)
