"""The library keeps each face's aligned crop: to show it at once, and for a later model to describe."""

from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Pixels


def encode(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def decode(jpeg: bytes) -> Pixels:
    return cast(Pixels, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))
