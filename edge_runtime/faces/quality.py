"""Judge how far a face's description can be trusted."""

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, scale_factor, similarity, transform

# Each mark is linear between two values of its measure, and flat beyond them: (measures, marks).
SIZE_MARK = (12, 80), (0.1, 1)  # The side of the crop, in pixels of the photo.
SHARPNESS_MARK = (0.02, 0.15), (0.3, 1)  # The deviation of the Laplacian, over that of the levels.
YAW_MARK = (6, 30), (1, 0.4)  # How far the nose is from the middle line, in pixels of the crop.
NORM_MARK = (0.5, 1), (0.2, 1)  # The network gives a short embedding to a face that it cannot make out.
INNER_FACE = np.s_[32:104, 28:84]  # The part of the crop that holds no hair or background.
NOSE = 2  # Its index among the landmarks.
EYES_AND_MOUTH = [0, 1, 3, 4]


def face_quality(crop: Pixels, landmarks: Floats, relative_norm: float) -> float:
    """Return the product of marks for size, sharpness, pose and the embedding's norm, from 0 to 1.

    `landmarks` are in pixels of the photo, and `relative_norm` is the norm over that of a typical face.
    """
    to_crop = similarity(landmarks, TEMPLATE)
    size = CROP_SIZE / scale_factor(to_crop)
    grey = cv2.cvtColor(crop[INNER_FACE], cv2.COLOR_RGB2GRAY)
    sharpness = cv2.Laplacian(grey, cv2.CV_32F).std() / (grey.std() + 1)
    aligned = transform(landmarks, to_crop)
    yaw = abs(aligned[NOSE, 0] - aligned[EYES_AND_MOUTH, 0].mean())
    marks = (
        np.interp(size, *SIZE_MARK),
        np.interp(sharpness, *SHARPNESS_MARK),
        np.interp(yaw, *YAW_MARK),
        np.interp(relative_norm, *NORM_MARK),
    )
    return float(np.prod(marks))
