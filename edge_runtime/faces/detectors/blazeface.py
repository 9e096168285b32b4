"""Run MediaPipe's BlazeFace detectors on LiteRT, with the pre- and post-processing of MediaPipe's own graphs."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels, sigmoid
from edge_runtime.faces.align import TEMPLATE, similarity, snapped, transform
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.detectors.suppression import weighted_nms
from edge_runtime.inference.manifest import MODELS
from edge_runtime.inference.model import Model
from edge_runtime.photo.picture import Picture, scale_of


class AnchorGrid(NamedTuple):
    """Describes the anchors of one square feature map."""

    cells_a_side: int
    anchors_a_cell: int


class Variant(NamedTuple):
    """Describes one BlazeFace model, with the settings that MediaPipe gives it."""

    file: str
    grids: list[AnchorGrid]
    min_score: float


VARIANTS = {
    "short": Variant("face_detection_short_range.tflite", [AnchorGrid(16, 2), AnchorGrid(8, 6)], min_score=0.5),
    "full": Variant("face_detection_full_range_sparse.tflite", [AnchorGrid(48, 1)], min_score=0.6),
}
SEARCH_SIZE = 256  # Pixels. The network's input is sampled without smoothing, so the picture is reduced first.
# Where BlazeFace's eyes, nose and mouth lie in an aligned crop.
KEYPOINT_TEMPLATE = np.array([[37.68, 53.45], [74.23, 53.59], [55.76, 74.5], [55.58, 93.49]])


class BlazeFaceDetector:
    """Finds large, upright faces quickly. It is a `Detector`."""

    def __init__(self, variant: str, threads: int = 1) -> None:
        self.id = f"mediapipe-{variant}"
        self._network = BlazeFaceNetwork(variant, threads)

    def detect(self, picture: Picture) -> list[Detection]:
        """Return each face, with the five landmarks that an average face would have in that pose."""
        overview = picture.overview(SEARCH_SIZE)
        faces = []
        for found in self._network.detect(overview):
            face = found.moved(1 / scale_of(overview, picture.size))
            pose = similarity(KEYPOINT_TEMPLATE, face.keypoints[: len(KEYPOINT_TEMPLATE)])
            faces.append(replace(face, keypoints=transform(TEMPLATE, pose)))
        return faces


class BlazeFaceNetwork:
    """Gives the same answers as MediaPipe, with six keypoints a face: the eyes, the nose, the mouth and the ears."""

    def __init__(self, variant: str, threads: int = 1) -> None:
        settings = VARIANTS[variant]
        self._min_score = settings.min_score
        self._model = Model(MODELS / "mediapipe" / settings.file, threads)
        self._size = self._model.input_size
        self._anchors = np.concatenate([_anchor_centres(grid) for grid in settings.grids]) * self._size

    def detect(self, pixels: Pixels) -> list[Detection]:
        """Letterbox the pixels into the network's square, and return its faces in their coordinates."""
        height, width = pixels.shape[:2]
        side = max(height, width)
        scale = snapped(side / self._size)
        corner = np.array([width - side, height - side]) / 2
        square = cv2.warpAffine(
            pixels,
            np.column_stack([np.eye(2) * scale, corner]),
            (self._size, self._size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        offsets, logits = self._model(square.astype(np.float32) / np.float32(127.5) - 1)

        scores = sigmoid(logits[:, 0])
        kept = np.flatnonzero(scores >= self._min_score)
        anchors = self._anchors[kept]
        pairs = offsets[kept].reshape(-1, 8, 2)  # The centre, the size and six keypoints, each as x and y.
        centres = pairs[:, 0] + anchors
        half_sizes = pairs[:, 1] / 2
        boxes = np.hstack([centres - half_sizes, centres + half_sizes])
        keypoints = pairs[:, 2:] + anchors[:, None]
        return [face.moved(scale, corner) for face in weighted_nms(boxes, scores[kept], keypoints)]


def _anchor_centres(grid: AnchorGrid) -> Floats:
    """Return the x and y of each anchor, from 0 to 1."""
    cells = grid.cells_a_side
    rows, columns = np.divmod(np.arange(cells * cells), cells)
    return np.repeat((np.column_stack([columns, rows]) + 0.5) / cells, grid.anchors_a_cell, axis=0)
