"""The atlas is the average face, seen from the front: a texture space. A face's mesh carries pictures to it and back.

A mesh has shape (468, 3), as x, y and depth. A mask has shape (HEIGHT, WIDTH), with values from 0 to 1. Lengths are in
pixels of the atlas, unless they belong to a photo.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Indices, Pixels
from edge_runtime.faces.ageing.raster import Raster
from edge_runtime.faces.ageing.tones import blur, lightness, ramp, sampled
from edge_runtime.faces.align import TEMPLATE, similarity, transform, warp

WIDTH = 256
HEIGHT = 288
BORDER = 48  # A face is cut out with this much around it, because its shape differs from the average.
LANDMARKS = (TEMPLATE - (56, 4)) * 2.3 + (WIDTH / 2, 0)  # ArcFace's five, enlarged and centred in the atlas.

# Outlines, as vertices of MediaPipe's mesh. The oval runs from the top of the forehead down one side and up the other.
OVAL_DOWN = [10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377]
OVAL_UP = [152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109]
OVAL = OVAL_DOWN + OVAL_UP
EYES = [33, 160, 159, 158, 133, 153, 145, 144], [362, 385, 386, 387, 263, 373, 374, 380]
BROWS = [70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283, 276]
MOUTH = [78, 81, 13, 311, 308, 402, 14, 178]
LIPS = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91]
RINGS = (1.4, 2.1)  # Two more outlines, as multiples of the oval: the head, and where a change has died away.

# Each pair is the bounds of a `ramp`.
FOREHEAD_HEIGHT = 20  # Skin may reach this far above the mesh.
FOREHEAD_ROWS = 80, 45  # The vertices that are lifted by that.
# Hair may hang in above the brows, and at the sides from the temples down to the jaw.
ABOVE_BROWS_ROWS = 86, 66
TEMPLE_COLUMNS = 60, 78  # They are counted from the middle line.
ABOVE_JAW_ROWS = 200, 160
SMOOTH_GRADIENT = 0.055, 0.03  # Strands of hair change the log level across a pixel by more than skin does.
SKIN_SHADE = -0.75, -0.35  # How much darker than its tone skin can be, in log levels.
SKIN_HUE = 0.32, 0.16  # How far a channel of skin can depart from its tone, apart from shade.
# The band of the cheeks, in which a face's tone is measured.
CHEEK_ROW = 158
CHEEK_HALF_HEIGHT = 22
CHEEK_HALF_WIDTH = 62


def ringed(vertices: Floats) -> Floats:
    """Return a mesh's x and y, followed by those of its two `RINGS`, in shape (540, 2)."""
    oval = vertices[OVAL, :2]
    centre = oval.mean(axis=0)
    rings = [centre + (oval - centre) * ring for ring in RINGS]
    return np.vstack([vertices[:, :2], *rings])


def pose(shape: Floats, vertices: Floats) -> Floats:
    """Fit the 3 x 3 rotation and scale that take one mesh to another, both about their centres (Procrustes)."""
    start = shape - shape.mean(axis=0)
    end = vertices - vertices.mean(axis=0)
    left, singular_values, right = np.linalg.svd(start.T @ end)
    matrix: Floats = left @ right * singular_values.sum() / (start**2).sum()
    return matrix


def frontal(vertices: Floats, average: Floats) -> Floats:
    """Turn, scale and shift a mesh to lie over the `average` one."""
    turned: Floats = (vertices - vertices.mean(axis=0)) @ np.linalg.inv(pose(average, vertices))
    turned += average.mean(axis=0)
    return turned


def region(shape: Floats, *outlines: ArrayLike, grow: float = 0, soft: float = 2) -> Floats:
    """Return a mask of some outlines of a mesh. It is larger by `grow`, and fades over `soft` to each side."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.fillPoly(mask, [np.round(shape[np.asarray(outline), :2]).astype(np.int32) for outline in outlines], 1)
    inward, outward = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (mask, 1 - mask))
    return ramp(inward - outward + grow, -soft, soft)


class Atlas:
    """Holds the average mesh, and masks of the parts of the face."""

    def __init__(self, shape: Floats, triangles: Indices) -> None:
        """Take the average mesh, and the triangles that join its `ringed` points."""
        self.shape = shape
        self.triangles = triangles
        self.points = ringed(shape)
        self._raster = Raster(self.points, triangles, (WIDTH, HEIGHT))

        with_forehead = shape - np.outer(ramp(shape[:, 1], *FOREHEAD_ROWS), (0, FOREHEAD_HEIGHT, 0))
        self.face = region(with_forehead, OVAL, grow=-9, soft=8)
        self.openings = np.maximum(region(shape, *EYES, grow=2), region(shape, MOUTH, grow=2))
        self.features = region(shape, *EYES, *BROWS, LIPS, grow=3, soft=3)
        self.skin = self.face * (1 - self.features)

        rows, columns = np.mgrid[:HEIGHT, :WIDTH]
        from_middle = abs(columns - WIDTH / 2)
        self.cheeks = (self.skin > 0.9) & (abs(rows - CHEEK_ROW) < CHEEK_HALF_HEIGHT) & (from_middle < CHEEK_HALF_WIDTH)
        sides = ramp(from_middle, *TEMPLE_COLUMNS) * ramp(rows, *ABOVE_JAW_ROWS)
        self.fringe = np.maximum(ramp(rows, *ABOVE_BROWS_ROWS), sides)
        self.fringe *= 1 - region(shape, *BROWS, grow=5, soft=4)

    def unwrap(self, pixels: Pixels, vertices: Floats) -> Pixels:
        """Warp a face into the atlas, in shape (HEIGHT, WIDTH, 4). The last channel is 1 where the photo reaches."""
        matrix = similarity(vertices[:, :2], self.shape[:, :2])
        matrix[:, 2] += BORDER
        upright = warp(pixels, matrix, HEIGHT + 2 * BORDER)
        points = ringed(vertices)
        coordinates = self._raster.spread(np.hstack([transform(points, matrix), points]))
        in_upright = coordinates[..., :2]
        in_photo = coordinates[..., 2:]
        inside = ((in_photo >= 0) & (in_photo <= np.subtract(pixels.shape[1::-1], 1))).all(axis=2)
        return np.dstack([sampled(upright, in_upright), inside.astype(np.uint8)])

    def scale(self, vertices: Floats) -> float:
        """Return the pixels of this face's photo for each of the atlas's."""
        return float(np.linalg.norm(pose(self.shape, vertices)[0]))

    def turn(self, vertices: Floats) -> float:
        """Return how far this face is from facing the camera, in radians."""
        facing = pose(self.shape, vertices)[2]
        return float(np.arctan2(np.hypot(*facing[:2]), facing[2]))

    def tone(self, logs: Floats) -> Floats:
        """Return the skin's colour, in shape (3,), from the log levels of an unwrapped face."""
        colour: Floats = np.median(logs[self.cheeks], axis=0)
        return colour

    def bare(self, logs: Floats) -> Floats:
        """Return a mask of where an unwrapped face is not behind hair."""
        strands = blur(abs(np.gradient(lightness(logs), axis=1)), 4)
        is_skin = _skinlike(blur(logs, 2), self.tone(logs)) * ramp(strands, *SMOOTH_GRADIENT)
        return 1 - self.fringe * (1 - is_skin)


def _skinlike(logs: Floats, tone: Floats) -> Floats:
    """Return a mask of the colours that skin of this tone can have. Shade changes lightness far more than hue."""
    offset = logs - tone
    shade = lightness(offset)
    hue = np.abs(offset - shade[..., None]).max(axis=2)
    return ramp(shade, *SKIN_SHADE) * ramp(hue, *SKIN_HUE)
