"""The atlas is the average face, seen from the front. A face's mesh carries pictures to it and back."""

from typing import TypeVar, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Indices, Pixels
from edge_runtime.faces.align import TEMPLATE, similarity, transform, warp

Values = TypeVar("Values", Pixels, Floats)

WIDTH, HEIGHT, MARGIN = 256, 288, 48
LANDMARKS = (TEMPLATE - (56, 4)) * 2.3 + (WIDTH / 2, 0)
# Vertices of MediaPipe's mesh.
OVAL = [
    *(10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377),
    *(152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109),
]
EYES = [33, 160, 159, 158, 133, 153, 145, 144], [362, 385, 386, 387, 263, 373, 374, 380]
BROWS = [70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283, 276]
MOUTH = [78, 81, 13, 311, 308, 402, 14, 178]
LIPS = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91]
RINGS = (1.4, 2.1)  # around the oval, as multiples of it: the head, and where a change has died away
FOREHEAD = 20  # pixels by which skin may reach above the mesh
DARK = 14  # added to levels before their logarithm, so that noise in shadows does not count as detail


def ringed(vertices: Floats) -> Floats:
    """The mesh in the plane, and its rings."""
    oval = vertices[OVAL, :2]
    centre = oval.mean(axis=0)
    return np.vstack([vertices[:, :2], *(centre + (oval - centre) * ring for ring in RINGS)])


def pose(shape: Floats, vertices: Floats) -> Floats:
    """The 3 x 3 rotation and scale that best take one mesh to another, both about their centres."""
    start, end = shape - shape.mean(axis=0), vertices - vertices.mean(axis=0)
    left, strengths, right = np.linalg.svd(start.T @ end)
    matrix: Floats = left @ right * strengths.sum() / (start**2).sum()
    return matrix


def frontal(vertices: Floats, average: Floats) -> Floats:
    """A mesh as it would lie in the atlas."""
    turned: Floats = (vertices - vertices.mean(axis=0)) @ np.linalg.inv(pose(average, vertices))
    turned += average.mean(axis=0)
    return turned


class Raster:
    """Spreads values from the corners of triangles over a grid of pixels."""

    def __init__(self, points: Floats, triangles: Indices, size: tuple[int, int]) -> None:
        corners = np.dstack([points[triangles], np.ones(triangles.shape)])
        areas = np.linalg.det(corners)
        order = np.argsort(areas)  # where a turned head folds over, the side that faces us is drawn last
        order = order[abs(areas[order]) > 1e-3]
        self._owners = np.full(size[::-1], len(order), np.int32)
        for place, triangle in enumerate(np.round(points[triangles[order]] * 16).astype(np.int32)):
            cv2.fillConvexPoly(self._owners, triangle, place, shift=4)
        self._triangles, self._inverses = triangles[order], np.linalg.inv(corners[order])

    def spread(self, values: Floats, outside: float = 0) -> Floats:
        planes = np.zeros((3, len(self._inverses) + 1, values.shape[1]), np.float32)
        planes[:, :-1], planes[2, -1] = (self._inverses @ values[self._triangles]).swapaxes(0, 1), outside
        across, down, level = planes.take(self._owners, axis=1)
        rows, columns = (np.arange(side, dtype=np.float32) for side in self._owners.shape)
        field: Floats = across * columns[:, None] + down * rows[:, None, None] + level
        return field


def sampled(image: Values, places: Floats, how: int = cv2.INTER_CUBIC) -> Values:
    """At a grid of x and y."""
    return cast(Values, cv2.remap(image, np.ascontiguousarray(places), None, how, borderMode=cv2.BORDER_REPLICATE))


def logarithm(pixels: Pixels) -> Floats:
    """Here light and skin tone are added to a face's own marks, so differences leave them alone."""
    return cast(Floats, cv2.LUT(pixels, np.log(np.arange(256, dtype=np.float32) + DARK)))


def levels(logs: Floats) -> Pixels:
    return cast(Pixels, cv2.convertScaleAbs(np.maximum(cv2.exp(logs), DARK), beta=-DARK))


def exposed(values: Floats, gain: float) -> Floats:
    """Levels with the dark ones multiplied by `gain`, while white stays white."""
    return cast(Floats, gain * values / (1 + (gain - 1) / 255 * values))


def lightness(logs: Floats) -> Floats:
    return cast(Floats, cv2.transform(logs, np.array([[0.3, 0.55, 0.15]])))


def blur(image: Floats, sigma: float) -> Floats:
    """A wide blur is made on a reduced copy."""
    size = image.shape[1::-1]
    if sigma < 5 or min(size) < 8:
        return cast(Floats, cv2.GaussianBlur(image, (0, 0), sigma))
    half = cv2.resize(image, (size[0] // 2, size[1] // 2), interpolation=cv2.INTER_AREA)
    return cast(Floats, cv2.resize(blur(cast(Floats, half), sigma / 2), size))


def region(shape: Floats, *outlines: ArrayLike, grow: float = 0, soft: float = 2) -> Floats:
    """A mask of the atlas. `grow` is in pixels, and may be negative."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.fillPoly(mask, [np.round(shape[np.asarray(outline), :2]).astype(np.int32) for outline in outlines], 1)
    inward, outward = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (mask, 1 - mask))
    return ramp(inward - outward + grow, -soft, soft)


def ramp(values: ArrayLike, low: float, high: float) -> Floats:
    """Smoothly from 0 at `low` to 1 at `high`."""
    shares = np.clip((np.asarray(values, np.float32) - np.float32(low)) / np.float32(high - low), 0, 1)
    smooth: Floats = shares * shares * (3 - 2 * shares)
    return smooth


class Atlas:
    """`shape` is the average mesh, and `triangles` join its ringed points."""

    def __init__(self, shape: Floats, triangles: Indices) -> None:
        self.shape, self.triangles, self.points = shape, triangles, ringed(shape)
        self._raster = Raster(self.points, triangles, (WIDTH, HEIGHT))
        taller = shape - np.outer(ramp(shape[:, 1], 80, 45), (0, FOREHEAD, 0))
        self.face = region(taller, OVAL, grow=-9, soft=8)
        self.openings = np.maximum(region(shape, *EYES, grow=2), region(shape, MOUTH, grow=2))
        self.features = region(shape, *EYES, *BROWS, LIPS, grow=3, soft=3)
        self.skin = self.face * (1 - self.features)
        rows, columns = np.mgrid[:HEIGHT, :WIDTH]
        self.cheeks = (self.skin > 0.9) & (abs(rows - 158) < 22) & (abs(columns - WIDTH / 2) < 62)
        # Where hair may hang in: above the brows, and down the sides.
        self.fringe = np.maximum(ramp(rows, 86, 66), ramp(abs(columns - WIDTH / 2), 60, 78) * ramp(rows, 200, 160))
        self.fringe *= 1 - region(shape, *BROWS, grow=5, soft=4)

    def unwrap(self, pixels: Pixels, vertices: Floats) -> Pixels:
        """A picture of this face with the average shape. A fourth channel says where the photo reaches."""
        matrix = similarity(vertices[:, :2], self.shape[:, :2])
        matrix[:, 2] += MARGIN
        upright, points = warp(pixels, matrix, HEIGHT + 2 * MARGIN), ringed(vertices)
        places = self._raster.spread(np.hstack([transform(points, matrix), points]))
        inside = ((places[..., 2:] >= 0) & (places[..., 2:] <= np.subtract(pixels.shape[1::-1], 1))).all(axis=2)
        return np.dstack([sampled(upright, places[..., :2]), inside.astype(np.uint8)])

    def scale(self, vertices: Floats) -> float:
        """Pixels of this face for each of the atlas's."""
        return float(np.linalg.norm(pose(self.shape, vertices)[0]))

    def turn(self, vertices: Floats) -> float:
        """How far this face is from facing the camera, in radians."""
        facing = pose(self.shape, vertices)[2]
        return float(np.arctan2(np.hypot(*facing[:2]), facing[2]))

    def tone(self, logs: Floats) -> Floats:
        """The skin's colour, in an unwrapped face."""
        colour: Floats = np.median(logs[self.cheeks], axis=0)
        return colour

    def bare(self, logs: Floats) -> Floats:
        """How far each pixel of an unwrapped face is not behind hair."""
        strands = blur(abs(np.gradient(lightness(logs), axis=1)), 4)
        return 1 - self.fringe * (1 - skinlike(blur(logs, 2), self.tone(logs)) * ramp(strands, 0.055, 0.03))


def skinlike(logs: Floats, tone: Floats) -> Floats:
    """Shade changes the lightness far more than the hue."""
    lighter = lightness(offset := logs - tone)
    hue = np.abs(offset - lighter[..., None]).max(axis=2)
    return ramp(lighter, -0.75, -0.35) * ramp(hue, 0.32, 0.16)
