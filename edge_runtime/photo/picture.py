"""Give upright pixels at whatever resolution a step needs."""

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


def upright_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """Convert a stored width and height to the upright ones, or back. EXIF orientations 5 to 8 swap the two."""
    width, height = size
    return (height, width) if orientation > 4 else (width, height)


def turn_boxes(boxes: Floats, orientation: int, back: bool = False) -> Floats:
    """Convert boxes from the stored picture to the upright one, or `back`.

    `boxes` has shape (..., 4): x1, y1, x2, y2 as shares of the width and height.
    """
    # Turning a 2 x 2 picture of its own corners shows where the origin and the axes go.
    corners = TURNS[orientation](np.array([[[0, 0], [1, 0]], [[0, 1], [1, 1]]], np.uint8)).astype(float)
    origin = corners[0, 0]
    axes = np.array([corners[0, 1], corners[1, 0]]) - origin
    points = boxes.reshape(-1, 2, 2)
    points = points @ axes + origin if back else (points - origin) @ axes.T
    turned: Floats = np.sort(points, axis=1).reshape(boxes.shape)
    return turned


class Picture:
    """Wraps RGB pixels in memory. `size` is the upright width and height, at full resolution."""

    _orientation = 1

    def __init__(self, pixels: Pixels) -> None:
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
            raise PhotoError(f"expected height x width x 3 RGB pixels of uint8, not {pixels.shape} of {pixels.dtype}")
        self._pixels = pixels
        self.size = pixels.shape[1], pixels.shape[0]

    @property
    def max_scale(self) -> float:
        """Return the largest scale that a search should ask for. Pixels that are in memory already cost nothing."""
        return 1

    def pixels(self, scale: float = 1) -> Pixels:
        """Return the whole picture, upright, at no less than `scale` times its size."""
        return TURNS[self._orientation](self._stored(scale))

    def overview(self, long_side: int) -> Pixels:
        """Return the whole picture, upright, reduced to `long_side` pixels if it is larger."""
        small = shrink(self._stored(long_side / max(self.size)), long_side)
        return np.ascontiguousarray(TURNS[self._orientation](small))

    def _stored(self, scale: float) -> Pixels:
        """Return the pixels before they are turned. A subclass may give fewer, down to `scale` times the size."""
        return self._pixels


def scale_of(pixels: Pixels, size: tuple[int, ...]) -> Floats:
    """Return the factors in x and y from a picture of this width and height to a resized copy of it."""
    factors: Floats = np.divide(pixels.shape[1::-1], size)
    return factors


def shrink(pixels: Pixels, long_side: int) -> Pixels:
    """Reduce an image to `long_side` pixels, if it is larger.

    Halving by area and then interpolating is about eight times as fast as one reduction by area.
    """
    scale = long_side / max(pixels.shape[:2])
    if scale >= 1:
        return pixels
    return resized_as_stored(pixels, lambda stored: _shrink(stored, scale))


def resized_as_stored(pixels: Pixels, resize: Callable[[Pixels], Pixels]) -> Pixels:
    """Resize a turned view as it lies in memory, and turn the result. OpenCV would copy it first, which is slow."""
    if abs(pixels.strides[0]) < abs(pixels.strides[1]):
        return resized_as_stored(pixels.swapaxes(0, 1), resize).swapaxes(0, 1)
    flipped_axes = tuple(axis for axis in (0, 1) if pixels.strides[axis] < 0)
    return np.flip(resize(np.flip(pixels, flipped_axes)), flipped_axes) if flipped_axes else resize(pixels)


def _shrink(pixels: Pixels, scale: float) -> Pixels:
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        even = pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cast(Pixels, cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return pixels if list(pixels.shape[1::-1]) == size else cast(Pixels, cv2.resize(pixels, size))
