"""MediaPipe's face mesh: exact landmarks, and a second opinion on whether a detection is a face."""

import numpy as np

from edge_runtime.arrays import Floats, Pixels, sigmoid
from edge_runtime.faces.align import invert, similarity, transform, warp
from edge_runtime.faces.detection import Detection
from edge_runtime.inference.model import MODELS, Model

MARGIN = 1.5  # the mesh expects a square this much larger than the detector's box
# The mesh vertices whose mean is each of the five landmarks.
LANDMARK_VERTICES = np.array([[33, 133, 159, 145], [362, 263, 386, 374], [4] * 4, [61] * 4, [291] * 4])


class FaceMesh:
    def __init__(self, threads: int = 1) -> None:
        self._model = Model(MODELS / "mediapipe" / "face_landmark.tflite", threads)

    def fit(self, pixels: Pixels, detection: Detection) -> tuple[Floats, float]:
        """The five landmarks of a detected face, and the probability that a face is there."""
        size = self._model.input_size
        centre = detection.box.reshape(2, 2).mean(axis=0)
        across = detection.keypoints[1] - detection.keypoints[0]
        angle = np.arctan2(across[1], across[0])
        edge = centre + np.array([np.cos(angle), np.sin(angle)]) * detection.size * MARGIN / 2
        matrix = similarity(np.array([centre, edge]), np.array([[0.5, 0.5], [1, 0.5]]) * size)
        vertices, presence = self._model(warp(pixels, matrix, size).astype(np.float32) / 255)
        landmarks = vertices.reshape(-1, 3)[LANDMARK_VERTICES, :2].mean(axis=1)
        return transform(landmarks, invert(matrix)), float(sigmoid(presence.item()))
