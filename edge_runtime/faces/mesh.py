"""MediaPipe's face mesh, which places landmarks better than any of the detectors."""

from dataclasses import replace

import numpy as np

from edge_runtime.arrays import Floats, Pixels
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
        for _ in range(MOST_FITS):
            angle = roll(face.keypoints)
            if (vertices := self._fit(pixels, face.centre, face.size, angle)) is None:
                break
            face = replace(face, keypoints=landmarks_of(vertices))
            if np.cos(roll(face.keypoints) - angle) > np.cos(SETTLED):
                break
        return face

    def vertices(self, pixels: Pixels, face: Detection) -> Floats | None:
        """468 x (x, y, depth), in pixels. A second fit is framed by the first, as the mesh was in training."""
        if (rough := self._fit(pixels, face.centre, face.size, roll(face.keypoints))) is None:
            return None
        low, high = rough[:, :2].min(axis=0), rough[:, :2].max(axis=0)
        return self._fit(pixels, (low + high) / 2, max(high - low), roll(landmarks_of(rough)))

    def _fit(self, pixels: Pixels, centre: Floats, side: float, angle: float) -> Floats | None:
        size = self._model.input_size
        matrix = window(centre, side * MARGIN, angle, size)
        vertices, presence = self._model(warp(pixels, matrix, size) * np.float32(1 / 255))
        vertices = vertices.reshape(-1, 3)
        found = np.column_stack([transform(vertices[:, :2], invert(matrix)), vertices[:, 2] * side * MARGIN / size])
        return found if presence.item() >= 0 else None


def landmarks_of(vertices: Floats) -> Floats:
    landmarks: Floats = vertices[LANDMARK_VERTICES, :2].mean(axis=1)
    return landmarks
