"""Our own detector, for photos with faces of every size."""

from functools import lru_cache

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels, sigmoid
from edge_runtime.faces.detection import Detection, blend
from edge_runtime.inference.manifest import ModelSpec, NamedModel

STRIDES = (8, 16, 32)
SHAPES_KEPT = 12  # each shape of picture has an interpreter of its own


@lru_cache(SHAPES_KEPT)
def anchors(height: int, width: int) -> Floats:
    """The x, y and stride of every cell."""
    grids = (np.mgrid[1:height:stride, 1:width:stride, stride : stride + 1].reshape(3, -1).T for stride in STRIDES)
    return np.concatenate(list(grids))[:, [1, 0, 2]].astype(np.float32)


def face_scores(logits: Floats) -> Floats:
    """The geometric mean of how well a cell's box fits, and of the chance that a face is there."""
    chances = sigmoid(logits)
    scores: Floats = np.sqrt(chances[..., 0] * chances[..., 1])
    return scores


def decode(geometry: Floats, cells: Floats) -> tuple[Floats, Floats]:
    """The box and five landmarks that each cell proposes."""
    pairs, origins, strides = geometry.reshape(-1, 7, 2), cells[:, None, :2], cells[:, None, 2:]
    points = pairs * strides + origins
    centres, halves = points[:, 0], np.exp(pairs[:, 1]) * strides[:, 0] / 2
    return np.hstack([centres - halves, centres + halves]), points[:, 2:]


class GroupDetector:
    """Searches a picture at the size it is given, for faces of about 8 to 250 pixels."""

    def __init__(self, spec: ModelSpec, threads: int = 1, min_score: float = 0.5) -> None:
        self._model_for = lru_cache(SHAPES_KEPT)(lambda *shape: NamedModel(spec, threads, shape))
        self._min_score = min_score

    def detect(self, pixels: Pixels) -> list[Detection]:
        below, right = (-side % STRIDES[-1] for side in pixels.shape[:2])
        padded = np.asarray(cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT), np.uint8)
        outputs = self._model_for(*padded.shape[:2])(padded)
        logits, geometry = (
            np.concatenate([outputs[f"{part}{stride}"].reshape(-1, channels) for stride in STRIDES])
            for part, channels in (("logits", 2), ("geometry", 14))
        )
        scores = face_scores(logits)
        kept = np.flatnonzero(scores >= self._min_score)
        boxes, landmarks = decode(geometry[kept], anchors(*padded.shape[:2])[kept])
        return blend(boxes, scores[kept], landmarks, sharpness=4)
