"""MediaPipe's BlazeFace detectors on LiteRT, with the pre- and post-processing of its own graphs."""

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels, sigmoid
from edge_runtime.faces.align import snapped
from edge_runtime.faces.detection import Detection, blend
from edge_runtime.inference.model import MODELS, Model

# For each range: the model, its anchor grids as (cells a side, anchors a cell), and MediaPipe's own least score.
VARIANTS = {
    "short": ("face_detection_short_range.tflite", [(16, 2), (8, 6)], 0.5),
    "full": ("face_detection_full_range_sparse.tflite", [(48, 1)], 0.6),
}


class MediaPipeDetector:
    """Finds faces with six keypoints each: eyes, nose, mouth and ears."""

    def __init__(self, reach: str, threads: int = 1) -> None:
        file, grids, self._min_score = VARIANTS[reach]
        self._model = Model(MODELS / "mediapipe" / file, threads)
        self._size = self._model.input_size
        self._anchors = np.concatenate([_anchor_centres(*grid) for grid in grids]) * self._size

    def detect(self, pixels: Pixels) -> list[Detection]:
        height, width = pixels.shape[:2]
        side = max(height, width)
        scale, corner = snapped(side / self._size), np.array([width - side, height - side]) / 2
        square = cv2.warpAffine(
            pixels,
            np.column_stack([np.eye(2) * scale, corner]),
            (self._size, self._size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        offsets, logits = self._model(square.astype(np.float32) / np.float32(127.5) - 1)
        scores = sigmoid(logits[:, 0])
        kept = np.flatnonzero(scores >= self._min_score)
        pairs, anchors = offsets[kept].reshape(-1, 8, 2), self._anchors[kept]  # centre, size, six keypoints
        centres, halves = pairs[:, 0] + anchors, pairs[:, 1] / 2
        boxes = np.hstack([centres - halves, centres + halves])
        return [found.moved(scale, corner) for found in blend(boxes, scores[kept], pairs[:, 2:] + anchors[:, None])]


def _anchor_centres(cells: int, anchors_per_cell: int) -> Floats:
    rows, columns = np.divmod(np.arange(cells * cells), cells)
    return np.repeat((np.column_stack([columns, rows]) + 0.5) / cells, anchors_per_cell, axis=0)
