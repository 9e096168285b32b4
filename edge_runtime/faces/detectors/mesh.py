"""Run MediaPipe's face mesh, which places landmarks better than any of the detectors."""

from dataclasses import replace

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import invert, roll, transform, warp, window
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.inference.manifest import MODELS
from edge_runtime.inference.model import Model

WINDOW_FACTOR = 1.5  # The mesh expects a square this much larger than the detector's box.
# The mesh vertices whose mean is each of the five landmarks.
LANDMARK_VERTICES = np.array([[33, 133, 159, 145], [362, 263, 386, 374], [4] * 4, [61] * 4, [291] * 4])
MAX_FITS = 4  # It bounds the time for a face whose tilt never settles.
ROLL_TOLERANCE = np.radians(7)  # A face that is tilted less than this in its window is upright enough.


class FaceMesh:
    """Fits a mesh of 468 vertices to a detected face."""

    def __init__(self, threads: int = 1) -> None:
        self._model = Model(MODELS / "mediapipe" / "face_landmark.tflite", threads)

    def refine(self, pixels: Pixels, face: Detection) -> Detection:
        """Return the face with the mesh's five landmarks in place of the detector's.

        The mesh underrates a strong tilt, so its window is turned until the face stands upright in it. It often fails
        on a profile, which then keeps the landmarks that it came with.
        """
        for _ in range(MAX_FITS):
            angle = roll(face.keypoints)
            if (vertices := self._fit(pixels, face.centre, face.size, angle)) is None:
                break
            face = replace(face, keypoints=landmarks_of(vertices))
            if np.cos(roll(face.keypoints) - angle) > np.cos(ROLL_TOLERANCE):
                break
        return face

    def vertices(self, pixels: Pixels, face: Detection) -> Floats | None:
        """Return the mesh in shape (468, 3), as x, y and depth in pixels. Return None if it does not fit the face.

        A second fit is framed by the first, as the mesh was in training.
        """
        if (rough := self._fit(pixels, face.centre, face.size, roll(face.keypoints))) is None:
            return None
        low = rough[:, :2].min(axis=0)
        high = rough[:, :2].max(axis=0)
        return self._fit(pixels, (low + high) / 2, max(high - low), roll(landmarks_of(rough)))

    def _fit(self, pixels: Pixels, centre: Floats, side: float, angle: float) -> Floats | None:
        size = self._model.input_size
        matrix = window(centre, side * WINDOW_FACTOR, angle, size)
        vertices, presence = self._model(warp(pixels, matrix, size) * np.float32(1 / 255))
        if presence.item() < 0:  # This is the logit that a face is in the window.
            return None
        vertices = vertices.reshape(-1, 3)
        return np.column_stack(
            [transform(vertices[:, :2], invert(matrix)), vertices[:, 2] * side * WINDOW_FACTOR / size]
        )


def landmarks_of(vertices: Floats) -> Floats:
    """Reduce a mesh to the five landmarks, in shape (5, 2)."""
    landmarks: Floats = vertices[LANDMARK_VERTICES, :2].mean(axis=1)
    return landmarks
