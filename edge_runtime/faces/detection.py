"""What every detector returns, and the geometry of boxes."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Pixels


@dataclass(frozen=True)
class Detection:
    box: Floats  # x1, y1, x2, y2
    score: float
    keypoints: Floats  # n x 2, starting with the eye on the picture's left, the other eye and the nose

    @property
    def size(self) -> float:
        return float(max(self.box[2:] - self.box[:2]))

    def moved(self, scale: ArrayLike, shift: ArrayLike = 0) -> "Detection":
        """The same face in other coordinates: scaled, then shifted."""
        corners = self.box.reshape(2, 2) * np.asarray(scale) + shift
        return Detection(corners.ravel(), self.score, self.keypoints * np.asarray(scale) + shift)


class Detector(Protocol):
    def detect(self, pixels: Pixels) -> list[Detection]: ...


def area(boxes: Floats) -> Floats:
    areas: Floats = np.maximum(boxes[..., 2:] - boxes[..., :2], 0).prod(axis=-1)
    return areas


def intersection(box: Floats, boxes: Floats) -> Floats:
    return area(np.concatenate([np.maximum(box[:2], boxes[..., :2]), np.minimum(box[2:], boxes[..., 2:])], axis=-1))


def iou(box: Floats, boxes: Floats) -> Floats:
    """Intersection over union of one box with each of many."""
    shared = intersection(box, boxes)
    ratios: Floats = shared / np.maximum(area(box) + area(boxes) - shared, 1e-9)
    return ratios
