"""Encode and decode JPEGs in memory, with no metadata."""

from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Pixels

QUALITY = 90  # A library's crops are described again by later models, so they must keep their detail.


def encode_jpeg(pixels: Pixels) -> bytes:
    """Compress RGB pixels."""
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def decode_jpeg(jpeg: bytes) -> Pixels:
    """Decompress to RGB pixels."""
    return cast(Pixels, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))
