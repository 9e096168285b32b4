"""Upright pixels at whatever resolution a step needs."""

from collections.abc import Callable
from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.errors import PhotoError

# From stored to upright pixels, for each EXIF orientation. These are views: nothing is copied.
TURNS: dict[int, Callable[[Pixels], Pixels]] = {
    1: lambda pixels: pixels,
    2: lambda pixels: pixels[:, ::-1],
    3: lambda pixels: pixels[::-1, ::-1],
    4: lambda pixels: pixels[::-1],
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: lambda pixels: np.rot90(pixels, -1),
    7: lambda pixels: pixels[::-1, ::-1].swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels),
}


def turn_boxes(boxes: Floats, orientation: int, back: bool = False) -> Floats:
    """From shares of the stored picture to shares of the upright one, or `back`."""
    corners = TURNS[orientation](np.array([[[0, 0], [1, 0]], [[0, 1], [1, 1]]], np.uint8)).astype(float)
    origin, axes = corners[0, 0], np.array([corners[0, 1], corners[1, 0]]) - corners[0, 0]
    points = boxes.reshape(-1, 2, 2) @ axes + origin if back else (boxes.reshape(-1, 2, 2) - origin) @ axes.T
    turned: Floats = np.sort(points, axis=1).reshape(boxes.shape)
    return turned


class Picture:
    """A picture in memory. `size` is its upright width and height."""

    _orientation = 1

    def __init__(self, pixels: Pixels) -> None:
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
            raise PhotoError(f"expected height x width x 3 RGB pixels of uint8, not {pixels.shape} of {pixels.dtype}")
        self._pixels = pixels
        self.size = pixels.shape[1], pixels.shape[0]

    def pixels(self, scale: float = 1) -> Pixels:
        """The whole picture, at no less than `scale` times its size."""
        return TURNS[self._orientation](self._stored(scale))

    def overview(self, long_side: int) -> Pixels:
        """The whole picture, reduced to `long_side` if it is larger."""
        small = shrink(self._stored(long_side / max(self.size)), long_side)
        return np.ascontiguousarray(TURNS[self._orientation](small))

    def _stored(self, scale: float) -> Pixels:
        return self._pixels


def shrink(pixels: Pixels, long_side: int) -> Pixels:
    """Halving by area and then interpolating is about eight times as fast as one reduction by area."""
    scale = long_side / max(pixels.shape[:2])
    if scale >= 1:
        return pixels
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        even = pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cast(Pixels, cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return cast(Pixels, cv2.resize(pixels, size))
