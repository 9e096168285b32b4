"""Reduce a detector's overlapping candidates to one for each face."""

import numpy as np

from edge_runtime.arrays import Floats
from edge_runtime.faces.boxes import SAME_FACE_IOU, iou, is_nested
from edge_runtime.faces.detectors.interface import Detection

DUPLICATE_SHARE = 0.6  # Searches at two scales may draw one face at very different sizes, which IoU would miss.


def weighted_nms(boxes: Floats, scores: Floats, keypoints: Floats, sharpness: float = 1) -> list[Detection]:
    """Run weighted non-maximum suppression: average overlapping candidates, weighted by score ** `sharpness`.

    The shapes are (n, 4), (n,) and (n, points, 2). The face with the highest score comes first.
    """
    detections = []
    waiting = np.argsort(-scores)
    while len(waiting):
        overlapping = iou(boxes[waiting[0]], boxes[waiting]) > SAME_FACE_IOU
        overlapping[0] = True  # An empty box does not even overlap itself.
        cluster = waiting[overlapping]
        waiting = waiting[~overlapping]
        weights = scores[cluster] ** sharpness / (scores[cluster] ** sharpness).sum()
        points = np.einsum("n,nij->ij", weights, keypoints[cluster])
        detections.append(Detection(weights @ boxes[cluster], float(scores[cluster[0]]), points))
    return detections


def is_duplicate(face: Detection, others: list[Detection]) -> bool:
    """Tell whether most of a face's box lies in another's, or most of another's in its."""
    boxes = np.reshape([other.box for other in others], (-1, 4))
    return bool(is_nested(face.box, boxes, DUPLICATE_SHARE).any())


def distinct(faces: list[Detection]) -> list[Detection]:
    """Return the faces without those that are duplicates of an earlier one."""
    kept: list[Detection] = []
    for face in faces:
        if not is_duplicate(face, kept):
            kept.append(face)
    return kept
