"""From landmarks to the upright square crop that the network takes."""

from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels

CROP_SIZE = 112
# ArcFace's places for the eyes, the nose and the corners of the mouth.
TEMPLATE = np.array([[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]])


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
    step = int(1 / np.hypot(*matrix[0, :2]) + 0.4)  # source pixels to average into one
    if step > 1:
        corners = transform(np.array([[0.0, 0], [size, 0], [0, size], [size, size]]), invert(matrix))
        limits = np.array(pixels.shape[1::-1])
        start = np.clip(corners.min(axis=0) - step, 0, limits).astype(int)
        blocks = (np.clip(corners.max(axis=0) + 2 * step, 0, limits).astype(int) - start) // step
        if blocks.all():
            (left, top), (right, bottom) = start, start + blocks * step
            pixels = resize(pixels[top:bottom, left:right], *blocks)
            matrix = np.column_stack([matrix[:, :2] * step, transform(start + (step - 1) / 2, matrix)])
    return cast(Pixels, cv2.warpAffine(pixels, matrix, (size, size), borderMode=cv2.BORDER_REPLICATE))


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))


def align(pixels: Pixels, landmarks: Floats) -> Pixels:
    """The 112 x 112 crop of the face with these five landmarks."""
    return warp(pixels, similarity(landmarks, TEMPLATE), CROP_SIZE)
