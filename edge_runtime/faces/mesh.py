"""MediaPipe's face mesh, which places landmarks better than any of the detectors."""

from dataclasses import replace

import numpy as np

from edge_runtime.arrays import Pixels, sigmoid
from edge_runtime.faces.align import invert, roll, transform, warp, window
from edge_runtime.faces.detection import Detection
from edge_runtime.inference.model import MODELS, Model

MARGIN = 1.5  # the mesh expects a square this much larger than the detector's box
# The mesh vertices whose mean is each of the five landmarks.
LANDMARK_VERTICES = np.array([[33, 133, 159, 145], [362, 263, 386, 374], [4] * 4, [61] * 4, [291] * 4])
MOST_FITS, SETTLED = 4, np.radians(7)


class FaceMesh:
    def __init__(self, threads: int = 1) -> None:
        self._model = Model(MODELS / "mediapipe" / "face_landmark.tflite", threads)

    def refine(self, pixels: Pixels, face: Detection) -> Detection:
        """The mesh underrates a strong tilt, so its window is turned until the face stands upright in it.

        It often fails on a profile, which then keeps the landmarks that it came with.
        """
        size = self._model.input_size
        for _ in range(MOST_FITS):
            angle = roll(face.keypoints)
            matrix = window(face.centre, face.size * MARGIN, angle, size)
            vertices, presence = self._model(warp(pixels, matrix, size) * np.float32(1 / 255))
            if sigmoid(presence.item()) < 0.5:
                break
            landmarks = vertices.reshape(-1, 3)[LANDMARK_VERTICES, :2].mean(axis=1)
            face = replace(face, keypoints=transform(landmarks, invert(matrix)))
            if np.cos(roll(face.keypoints) - angle) > np.cos(SETTLED):
                break
        return face
