"""Interpolate values from the vertices of a triangle mesh over a grid of pixels."""

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Indices

MIN_AREA = 1e-3  # A flatter triangle covers nothing, and its plane cannot be solved for.
SUBPIXEL_BITS = 4  # OpenCV draws with fixed-point corners.


class Raster:
    """Knows which triangle covers each pixel."""

    def __init__(self, points: Floats, triangles: Indices, size: tuple[int, int]) -> None:
        """Draw `triangles` (n, 3), which index `points` (vertices, 2), on a grid of this width and height."""
        corners = np.dstack([points[triangles], np.ones(triangles.shape)])
        signed_areas = np.linalg.det(corners)
        order = np.argsort(signed_areas)  # Where a turned head folds over, the side that faces us is drawn last.
        order = order[abs(signed_areas[order]) > MIN_AREA]
        self._triangles = triangles[order]
        self._inverses = np.linalg.inv(corners[order])
        self._triangle_at = np.full(size[::-1], len(order), np.int32)  # One past the last triangle means none.
        for index, triangle in enumerate(np.round(points[self._triangles] * 2**SUBPIXEL_BITS).astype(np.int32)):
            cv2.fillConvexPoly(self._triangle_at, triangle, index, shift=SUBPIXEL_BITS)

    def spread(self, values: Floats, outside: float = 0) -> Floats:
        """Interpolate `values` (vertices, channels) to shape (height, width, channels), with `outside` off the mesh."""
        # Within a triangle, each channel is a plane: a slope in x, a slope in y and an offset.
        planes = np.zeros((3, len(self._inverses) + 1, values.shape[1]), np.float32)
        planes[:, :-1] = (self._inverses @ values[self._triangles]).swapaxes(0, 1)
        planes[2, -1] = outside
        x_slope, y_slope, offset = planes.take(self._triangle_at, axis=1)
        rows, columns = (np.arange(side, dtype=np.float32) for side in self._triangle_at.shape)
        field: Floats = x_slope * columns[:, None] + y_slope * rows[:, None, None] + offset
        return field
