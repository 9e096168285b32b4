"""How far a face can be trusted."""

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, crop_scale, similarity, transform


def face_quality(crop: Pixels, landmarks: Floats, strength: float) -> float:
    """The product of four marks. `strength` is the embedding's norm over that of a typical face."""
    size = CROP_SIZE / crop_scale(landmarks)  # of the crop, in the photo's pixels
    middle = cv2.cvtColor(crop[32:104, 28:84], cv2.COLOR_RGB2GRAY)
    sharpness = cv2.Laplacian(middle, cv2.CV_32F).std() / (middle.std() + 1)
    points = transform(landmarks, similarity(landmarks, TEMPLATE))
    turn = abs(points[2, 0] - points[[0, 1, 3, 4], 0].mean())  # of the nose from the middle line
    marks = (
        np.interp(size, (12, 80), (0.1, 1)),
        np.interp(sharpness, (0.02, 0.15), (0.3, 1)),
        np.interp(turn, (6, 30), (1, 0.4)),
        np.interp(strength, (0.5, 1), (0.2, 1)),
    )
    return float(np.prod(marks))
