"""Align a face: from its landmarks to the upright square crop that the network takes.

Points are arrays of shape (n, 2), as x and y in pixels. A matrix is an affine transform of shape (2, 3).
"""

from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.photo.picture import resized_as_stored

CROP_SIZE = 112  # The side of ArcFace's crop, in pixels.
# ArcFace's places for the eyes, the nose and the corners of the mouth.
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
UNIT_SQUARE = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]])
REDUCTION_ROUNDING = 0.4  # A reduction by 1.6 or more is rounded up to 2, and so on, to prevent aliasing.
SUBPIXELS = 32  # OpenCV's warps place a sample to this fraction of a pixel.


def similarity(source: Floats, target: Floats) -> Floats:
    """Fit the rotation, scale and shift that take one set of points to another, by least squares."""
    # With points as complex numbers, a rotation with a scale is one multiplication.
    start = source @ [1, 1j]
    end = target @ [1, 1j]
    centred = start - start.mean()
    factor = np.vdot(centred, end) / np.vdot(centred, centred)
    shift = end.mean() - factor * start.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def transform(points: Floats, matrix: Floats) -> Floats:
    """Apply a matrix to points."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def invert(matrix: Floats) -> Floats:
    """Return the matrix that undoes this one."""
    return cast(Floats, cv2.invertAffineTransform(matrix))


def scale_factor(matrix: Floats) -> float:
    """Return by how much a similarity transform enlarges."""
    return float(np.hypot(*matrix[0, :2]))


def window(centre: Floats, side: float, angle: float, size: int) -> Floats:
    """Return the matrix that maps a square of this `side`, tilted by `angle` radians, to `size` pixels a side."""
    edge = centre + np.array([np.cos(angle), np.sin(angle)]) * side / 2
    return similarity(np.array([centre, edge]), np.array([[0.5, 0.5], [1, 0.5]]) * size)


def warp(pixels: Pixels, matrix: Floats, size: int) -> Pixels:
    """Cut a square of `size` pixels through `matrix`, without aliasing. Beyond the photo, its edge is repeated."""
    limits = np.array(pixels.shape[1::-1])
    back = invert(matrix)

    # First the part of the photo under the square is reduced, by averaging blocks of `step` pixels a side.
    step = int(np.clip(1 / np.hypot(*matrix[0, :2]) + REDUCTION_ROUNDING, 1, limits.min()))
    corners = transform(UNIT_SQUARE * size, back)
    start = np.clip(corners.min(axis=0) - step, 0, limits - step).astype(int)
    blocks = (np.clip(corners.max(axis=0) + 2 * step, start + step, limits).astype(int) - start) // step
    left, top = start
    right, bottom = start + blocks * step
    patch = _reduce(pixels[top:bottom, left:right], step)

    # Then the square is interpolated from that patch.
    linear = snapped(back[:, :2] / step)
    middle = snapped((transform(np.full(2, size / 2), back) - start - (step - 1) / 2) / step, SUBPIXELS)
    to_patch = np.column_stack([linear, middle - linear.sum(axis=1) * size / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Pixels, cv2.warpAffine(patch, to_patch, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE))


def snapped(values: ArrayLike, parts: int = 1024) -> Floats:
    """Round values to multiples of 1 / `parts`, so that every platform cuts the same pixels.

    Platforms differ in a float's last digits, and one level of one pixel moves an int8 age by tenths of a year.
    """
    return np.round(np.multiply(values, parts)) / parts


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize an image by averaging areas."""
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))


def align(pixels: Pixels, landmarks: Floats) -> Pixels:
    """Return the 112 x 112 crop of the face with these five landmarks."""
    return warp(pixels, similarity(landmarks, TEMPLATE), CROP_SIZE)


def roll(landmarks: Floats) -> float:
    """Return how far the head is tilted clockwise, in radians."""
    matrix = similarity(TEMPLATE, landmarks)
    return float(np.arctan2(matrix[1, 0], matrix[0, 0]))


def crop_scale(landmarks: Floats) -> float:
    """Return the pixels of the aligned crop for each pixel of the photo."""
    return scale_factor(similarity(landmarks, TEMPLATE))


def _reduce(patch: Pixels, step: int) -> Pixels:
    """Reduce by a whole factor."""
    if step == 1:
        return patch
    return resized_as_stored(patch, lambda stored: resize(stored, stored.shape[1] // step, len(stored) // step))
