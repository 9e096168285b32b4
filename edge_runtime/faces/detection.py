"""What every detector returns, and the geometry of boxes."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.photo.picture import Picture

SAME_FACE_IOU = 0.3
SAME_FACE_SHARE = 0.6


@dataclass(frozen=True)
class Detection:
    box: Floats  # x1, y1, x2, y2
    score: float
    keypoints: Floats  # n x 2, starting with the eye on the picture's left, the other eye and the nose

    @property
    def size(self) -> float:
        return float(max(self.box[2:] - self.box[:2]))

    @property
    def centre(self) -> Floats:
        return (self.box[:2] + self.box[2:]) / 2

    def moved(self, scale: ArrayLike, shift: ArrayLike = 0) -> "Detection":
        """The same face in other coordinates: scaled, then shifted."""
        corners = self.box.reshape(2, 2) * np.asarray(scale) + shift
        return Detection(corners.ravel(), self.score, self.keypoints * np.asarray(scale) + shift)


class Finder(Protocol):
    """The one interface of all detectors. Faces have five landmarks, in the coordinates of the picture given."""

    id: str

    def find(self, picture: Picture) -> list[Detection]:
        """Each face once."""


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


def best_pairs(merits: Floats, least: float) -> dict[int, int]:
    """Give rows a column each, the best pair first, as long as their merit is over `least`."""
    rows, columns = np.nonzero(merits > least)
    pairs: dict[int, int] = {}
    for place in np.argsort(-merits[rows, columns], kind="stable"):
        if rows[place] not in pairs and columns[place] not in pairs.values():
            pairs[int(rows[place])] = int(columns[place])
    return pairs


def blend(boxes: Floats, scores: Floats, keypoints: Floats, sharpness: float = 1) -> list[Detection]:
    """Weighted non-maximum suppression: overlapping candidates are averaged by score ** sharpness."""
    detections = []
    waiting = np.argsort(-scores)
    while len(waiting):
        same = iou(boxes[waiting[0]], boxes[waiting]) > SAME_FACE_IOU
        same[0] = True
        group, waiting = waiting[same], waiting[~same]
        weights = scores[group] ** sharpness / (scores[group] ** sharpness).sum()
        points = np.einsum("n,nij->ij", weights, keypoints[group])
        detections.append(Detection(weights @ boxes[group], float(scores[group[0]]), points))
    return detections


def repeats(face: Detection, others: list[Detection]) -> bool:
    """Whether most of its box lies in another's, or most of another's in its."""
    boxes = np.reshape([other.box for other in others], (-1, 4))
    return bool((intersection(face.box, boxes) > SAME_FACE_SHARE * np.minimum(area(face.box), area(boxes))).any())


def scale_of(pixels: Pixels, size: tuple[int, ...]) -> Floats:
    """The factors from a picture of this width and height to these pixels of it."""
    factors: Floats = np.divide(pixels.shape[1::-1], size)
    return factors
