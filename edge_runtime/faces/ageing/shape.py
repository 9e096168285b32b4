"""Change a head's shape."""

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.ageing.atlas import OVAL, Atlas, pose, ringed, sampled
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.ageing.prototypes import Prototype

STRENGTHS = (8, 25), (1.9, 1.5)  # by the lesser age: the mesh draws every face towards an adult average
BREADTH = 8  # pixels of the atlas
FOLLOWING = 0.4  # the share of the outline's move that the rest of the head makes


def ageing(before: Prototype, after: Prototype) -> Floats:
    return float(np.interp(min(before.age, after.age), *STRENGTHS)) * (after.shape - before.shape)


def build(atlas: Atlas, difference: Floats) -> Floats:
    """Of a difference between two meshes, the broad part. The rest is mostly expression."""
    nearness = np.exp(-((atlas.shape[:, None, :2] - atlas.shape[:, :2]) ** 2).sum(axis=2) / (2 * BREADTH**2))
    broad: Floats = nearness @ difference / nearness.sum(axis=1, keepdims=True)
    return broad


def reshape(pixels: Pixels, vertices: Floats, atlas: Atlas, change: Floats) -> None:
    """In place. `change` is of a frontal mesh, and is turned as the head is."""
    moves = (change @ pose(atlas.shape, vertices))[:, :2]
    moves = np.vstack([moves, FOLLOWING * moves[OVAL], 0 * moves[OVAL]])
    points = ringed(vertices) + moves
    patch = Patch(pixels, points)
    back = patch.field(points, atlas.triangles, -moves, 2)
    patch.view[:] = sampled(patch.view, back, cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP)
