"""Change a head's shape. A displacement has shape (468, 3), and moves the vertices of a frontal mesh."""

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.ageing.atlas import OVAL, Atlas, pose, ringed
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.ageing.prototypes import Prototype
from edge_runtime.faces.ageing.tones import sampled

# The mesh draws every face towards an adult average, so the prototypes' difference is enlarged.
# These are the lesser of the two ages, and the factor at each.
GAIN_BY_AGE = (8, 25), (1.9, 1.5)
BUILD_SIGMA = 8  # Pixels of the atlas. What varies over a shorter distance is mostly expression.
HEAD_FOLLOWS = 0.4  # The share of the oval's move that the rest of the head makes.


def ageing(before: Prototype, after: Prototype) -> Floats:
    """Return the displacement from one age to another."""
    return float(np.interp(min(before.age, after.age), *GAIN_BY_AGE)) * (after.shape - before.shape)


def broad_part(atlas: Atlas, displacement: Floats) -> Floats:
    """Smooth a displacement over the mesh, which keeps the build of a face and drops its expression."""
    squared_distances = ((atlas.shape[:, None, :2] - atlas.shape[:, :2]) ** 2).sum(axis=2)
    weights = np.exp(-squared_distances / (2 * BUILD_SIGMA**2))
    broad: Floats = weights @ displacement / weights.sum(axis=1, keepdims=True)
    return broad


def reshape(pixels: Pixels, vertices: Floats, atlas: Atlas, displacement: Floats) -> None:
    """Warp the head with this mesh, in place. The displacement is first turned as the head is."""
    face_moves = (displacement @ pose(atlas.shape, vertices))[:, :2]
    oval_moves = face_moves[OVAL]
    moves = np.vstack([face_moves, HEAD_FOLLOWS * oval_moves, np.zeros_like(oval_moves)])  # The outer ring stays.
    points = ringed(vertices) + moves
    patch = Patch(pixels, points)
    back = patch.field(points, atlas.triangles, -moves, smoothing=2)
    patch.view[:] = sampled(patch.view, back, cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP)
