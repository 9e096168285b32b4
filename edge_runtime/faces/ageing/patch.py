"""The part of a photo that one step changes, at the photo's own resolution."""

from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Indices, Pixels
from edge_runtime.faces.ageing.raster import Raster
from edge_runtime.faces.ageing.tones import blur

MAX_GRID_SIDE = 256  # Smooth fields are worked out on a grid of at most this many cells a side, and then enlarged.


class Patch:
    """Holds a rectangle of a photo. Writing to `view` changes the photo."""

    def __init__(self, pixels: Pixels, around: Floats) -> None:
        """Take the rectangle that bounds the points `around` (n, 2), as far as it lies in the photo."""
        limits = pixels.shape[1::-1]
        self.corner = np.clip(around.min(axis=0), 0, np.subtract(limits, 1)).astype(int)
        left, top = self.corner
        right, bottom = np.clip(around.max(axis=0) + 2, self.corner + 1, limits).astype(int)
        self.view = pixels[top:bottom, left:right]
        self.size = int(right - left), int(bottom - top)
        columns, rows = np.ceil(np.multiply(self.size, min(MAX_GRID_SIDE / max(self.size), 1))).astype(int).tolist()
        self.grid = columns, rows

    def on_grid(self, points: Floats) -> Floats:
        """Convert points from pixels of the photo to cells of the grid."""
        cells: Floats = (points - self.corner + 0.5) * self.grid / self.size - 0.5
        return cells

    def field(self, points: Floats, triangles: Indices, values: Floats, smoothing: float) -> Floats:
        """Interpolate values at points of the photo over the patch's pixels. `smoothing` is a blur, in cells."""
        return self.enlarged(blur(Raster(self.on_grid(points), triangles, self.grid).spread(values), smoothing))

    def enlarged(self, field: Floats) -> Floats:
        """Resize a field from the grid to the patch's pixels."""
        return cast(Floats, cv2.resize(field, self.size))
