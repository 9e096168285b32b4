"""Run the YuNet face detector in OpenCV."""

from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels

SEARCH_SIZE = 640  # The long side, in pixels, that a photo is resized to.
MIN_SCORE = 0.6
ROW_LENGTH = 15  # OpenCV gives each face as x, y, width, height, five landmarks and a score.


class Detections(NamedTuple):
    """Holds the n faces of one photo, in its own pixels."""

    boxes: Floats  # x1, y1, x2, y2 of each, n x 4.
    landmarks: Floats  # n x 5 x 2.


class YuNet:
    """Finds faces with YuNet's ONNX file. It is not thread-safe."""

    def __init__(self, path: Path) -> None:
        self._detector = cv2.FaceDetectorYN.create(str(path), "", (SEARCH_SIZE, SEARCH_SIZE), MIN_SCORE)

    def detect(self, bgr: Pixels) -> Detections:
        """Find the faces in a photo whose channels are blue, green and red."""
        scale = SEARCH_SIZE / max(bgr.shape)
        resized = cv2.resize(bgr, None, fx=scale, fy=scale)
        self._detector.setInputSize(resized.shape[1::-1])
        _, found = self._detector.detect(resized)
        rows = (np.zeros((0, ROW_LENGTH)) if found is None else cast(Floats, found)) / scale
        corners, sizes, landmarks, _ = np.hsplit(rows, [2, 4, 14])
        return Detections(np.hstack([corners, corners + sizes]), landmarks.reshape(-1, 5, 2))
