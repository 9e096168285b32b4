"""Measure and match boxes. A box is x1, y1, x2, y2, and several are an array of shape (n, 4)."""

import numpy as np

from edge_runtime.arrays import Floats, Mask

SAME_FACE_IOU = 0.3  # Two boxes that overlap more than this are taken for one face.


def area(boxes: Floats) -> Floats:
    """Return the area of each box. A box with a negative side has none."""
    areas: Floats = np.maximum(boxes[..., 2:] - boxes[..., :2], 0).prod(axis=-1)
    return areas


def intersection(box: Floats, boxes: Floats) -> Floats:
    """Return the area that one box shares with each of many."""
    top_left = np.maximum(box[:2], boxes[..., :2])
    bottom_right = np.minimum(box[2:], boxes[..., 2:])
    return area(np.concatenate([top_left, bottom_right], axis=-1))


def iou(box: Floats, boxes: Floats) -> Floats:
    """Return the intersection over union of one box with each of many."""
    shared = intersection(box, boxes)
    ratios: Floats = shared / np.maximum(area(box) + area(boxes) - shared, 1e-9)
    return ratios


def is_nested(box: Floats, boxes: Floats, min_share: float) -> Mask:
    """Tell for each of `boxes` whether it and `box` share more than `min_share` of the smaller one's area."""
    return intersection(box, boxes) > min_share * np.minimum(area(box), area(boxes))


def clip_box(box: Floats, size: tuple[int, int]) -> Floats:
    """Cut a box off at the edges of a picture of this width and height."""
    return box.clip(0, np.tile(size, 2))


def greedy_match(scores: Floats, min_score: float) -> dict[int, int]:
    """Match the rows of `scores` to its columns one to one, the best pair first, while it is above `min_score`.

    Return the column of each row that has one.
    """
    rows, columns = np.nonzero(scores > min_score)
    matches: dict[int, int] = {}
    for pair in np.argsort(-scores[rows, columns], kind="stable"):
        if rows[pair] not in matches and columns[pair] not in matches.values():
            matches[int(rows[pair])] = int(columns[pair])
    return matches
