"""Run the network of our own detector once, and decode its outputs. It is anchor-free, with three strides."""

from functools import lru_cache

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels, sigmoid
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.detectors.suppression import weighted_nms
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.model import NamedModel

STRIDES = (8, 16, 32)  # Pixels between the cells of each feature map.
LOGIT_CHANNELS = 2  # How well the cell's box fits, and whether a face is there.
GEOMETRY_CHANNELS = 14  # The centre, the logarithm of the size and five landmarks, each as x and y.
CACHED_SHAPES = 12  # Each shape of picture needs an interpreter of its own, and each takes memory.
NMS_SHARPNESS = 4  # The best of several overlapping candidates counts for far more than the rest.


@lru_cache(CACHED_SHAPES)
def anchors(height: int, width: int) -> Floats:
    """Return the x, y and stride of every cell for an input of this size, in shape (cells, 3)."""
    grids = [np.mgrid[1:height:stride, 1:width:stride, stride : stride + 1].reshape(3, -1).T for stride in STRIDES]
    return np.concatenate(grids)[:, [1, 0, 2]].astype(np.float32)


def face_scores(logits: Floats) -> Floats:
    """Convert logits of shape (..., 2) to scores: the geometric mean of their two probabilities."""
    probabilities = sigmoid(logits)
    scores: Floats = np.sqrt(probabilities[..., 0] * probabilities[..., 1])
    return scores


def decode(geometry: Floats, cells: Floats) -> tuple[Floats, Floats]:
    """Convert geometry (n, 14) at these `anchors` (n, 3) to boxes (n, 4) and landmarks (n, 5, 2), in pixels."""
    pairs = geometry.reshape(-1, GEOMETRY_CHANNELS // 2, 2)
    origins = cells[:, None, :2]
    strides = cells[:, None, 2:]
    points = pairs * strides + origins
    centres = points[:, 0]
    half_sizes = np.exp(pairs[:, 1]) * strides[:, 0] / 2
    return np.hstack([centres - half_sizes, centres + half_sizes]), points[:, 2:]


class GroupNetwork:
    """Searches pixels at the size that they are given, for upright faces of about 8 to 250 pixels."""

    def __init__(self, spec: ModelSpec, threads: int = 1, min_score: float = 0.5) -> None:
        self._model_for = lru_cache(CACHED_SHAPES)(lambda height, width: NamedModel(spec, threads, (height, width)))
        self._min_score = min_score

    def detect(self, pixels: Pixels) -> list[Detection]:
        """Return the faces from `min_score` up, the highest score first."""
        below, right = (-side % STRIDES[-1] for side in pixels.shape[:2])
        padded = np.asarray(cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT), np.uint8)
        height, width = padded.shape[:2]
        outputs = self._model_for(height, width)(padded)
        scores = face_scores(_all_cells(outputs, "logits", LOGIT_CHANNELS))
        kept = np.flatnonzero(scores >= self._min_score)
        geometry = _all_cells(outputs, "geometry", GEOMETRY_CHANNELS)
        boxes, landmarks = decode(geometry[kept], anchors(height, width)[kept])
        return weighted_nms(boxes, scores[kept], landmarks, NMS_SHARPNESS)


def _all_cells(outputs: dict[str, Floats], name: str, channels: int) -> Floats:
    """Join one output of every stride, in the order of `anchors`."""
    return np.concatenate([outputs[f"{name}{stride}"].reshape(-1, channels) for stride in STRIDES])
