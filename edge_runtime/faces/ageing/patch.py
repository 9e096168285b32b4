"""The part of a photo that one step changes, at the photo's own resolution."""

from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Indices, Pixels
from edge_runtime.faces.ageing.atlas import Raster, blur

GRID = 256  # cells a side at most, on which smooth fields are worked out


class Patch:
    def __init__(self, pixels: Pixels, around: Floats) -> None:
        limits = pixels.shape[1::-1]
        self.corner = np.clip(around.min(axis=0), 0, np.subtract(limits, 1)).astype(int)
        (left, top), (right, bottom) = self.corner, np.clip(around.max(axis=0) + 2, self.corner + 1, limits).astype(int)
        self.view, self.size = pixels[top:bottom, left:right], (int(right - left), int(bottom - top))
        across, down = np.ceil(np.multiply(self.size, min(GRID / max(self.size), 1))).astype(int).tolist()
        self.grid = across, down

    def on_grid(self, points: Floats) -> Floats:
        cells: Floats = (points - self.corner + 0.5) * self.grid / self.size - 0.5
        return cells

    def field(self, points: Floats, triangles: Indices, values: Floats, smoothing: float) -> Floats:
        """Values at points of the photo, spread over the patch. `smoothing` is in cells."""
        return self.enlarged(blur(Raster(self.on_grid(points), triangles, self.grid).spread(values), smoothing))

    def enlarged(self, field: Floats) -> Floats:
        return cast(Floats, cv2.resize(field, self.size))
