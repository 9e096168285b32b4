"""From landmarks to the upright square crop that the network takes."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Pixels

CROP_SIZE = 112
# ArcFace's places for the eyes, the nose and the corners of the mouth.
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
SQUARE = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]])


def similarity(source: Floats, target: Floats) -> Floats:
    """The 2 x 3 rotation, scale and shift that best take one set of points to another."""
    start, end = source @ [1, 1j], target @ [1, 1j]
    centred = start - start.mean()
    turn = np.vdot(centred, end) / np.vdot(centred, centred)
    shift = end.mean() - turn * start.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def transform(points: Floats, matrix: Floats) -> Floats:
    return points @ matrix[:, :2].T + matrix[:, 2]


def invert(matrix: Floats) -> Floats:
    return cast(Floats, cv2.invertAffineTransform(matrix))


def warp(pixels: Pixels, matrix: Floats, size: int) -> Pixels:
    """Cut a square through `matrix`, without aliasing. Beyond the photo, its edge is repeated."""
    limits = np.array(pixels.shape[1::-1])
    step = int(np.clip(1 / np.hypot(*matrix[0, :2]) + 0.4, 1, limits.min()))  # source pixels to average into one
    back = invert(matrix)
    corners = transform(SQUARE * size, back)
    start = np.clip(corners.min(axis=0) - step, 0, limits - step).astype(int)
    blocks = (np.clip(corners.max(axis=0) + 2 * step, start + step, limits).astype(int) - start) // step
    (left, top), (right, bottom) = start, start + blocks * step
    patch = _reduce(pixels[top:bottom, left:right], step)
    turn = snapped(back[:, :2] / step)
    middle = snapped((transform(np.full(2, size / 2), back) - start - (step - 1) / 2) / step, 32)
    back, flags = np.column_stack([turn, middle - turn.sum(axis=1) * size / 2]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Pixels, cv2.warpAffine(patch, back, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE))


def snapped(values: ArrayLike, parts: int = 1024) -> Floats:
    """Platforms differ in a float's last digits, and one level of one pixel moves an int8 age by tenths of a year."""
    return np.round(np.multiply(values, parts)) / parts


def _reduce(patch: Pixels, step: int) -> Pixels:
    """A turned view is reduced as it lies in memory, because copying it first would take longer."""
    if step == 1:
        return patch
    if abs(patch.strides[0]) < abs(patch.strides[1]):
        return _reduce(patch.swapaxes(0, 1), step).swapaxes(0, 1)
    if backwards := tuple(axis for axis in (0, 1) if patch.strides[axis] < 0):
        return np.flip(_reduce(np.flip(patch, backwards), step), backwards)
    return resize(patch, patch.shape[1] // step, len(patch) // step)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))


def align(pixels: Pixels, landmarks: Floats) -> Pixels:
    """The 112 x 112 crop of the face with these five landmarks."""
    return warp(pixels, similarity(landmarks, TEMPLATE), CROP_SIZE)


def roll(landmarks: Floats) -> float:
    """How far the head is tilted clockwise, in radians."""
    matrix = similarity(TEMPLATE, landmarks)
    return float(np.arctan2(matrix[1, 0], matrix[0, 0]))


def crop_scale(landmarks: Floats) -> float:
    """Pixels of the aligned crop for each pixel of the photo."""
    return float(np.hypot(*similarity(landmarks, TEMPLATE)[0, :2]))


def window(centre: Floats, side: float, angle: float, size: int) -> Floats:
    """The matrix that cuts a square of this side and tilt, as `size` pixels."""
    edge = centre + np.array([np.cos(angle), np.sin(angle)]) * side / 2
    return similarity(np.array([centre, edge]), np.array([[0.5, 0.5], [1, 0.5]]) * size)
