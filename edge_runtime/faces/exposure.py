"""Brighten dark pictures and faces, which the networks otherwise miss or mistake.

A plain gain does this better than a gamma curve, which flattens the face.
"""

from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Pixels

HIGHLIGHT_PERCENTILE = 90  # A lamp or a window may take up the rest of a dark picture.
MAX_DARK_HIGHLIGHT = 64  # Of 255 levels. Pixels whose highlights are above this are left as they are.
USUAL_HIGHLIGHT = 190  # That of a well-lit photo.
MAX_GAIN = 16  # Beyond this there is only noise to amplify.
SAMPLES_A_SIDE = 32  # So few pixels are enough to judge the light.


def is_dark(pixels: Pixels) -> bool:
    """Tell whether nearly all of these pixels are dark."""
    return _highlight(pixels) <= MAX_DARK_HIGHLIGHT


def brightened(pixels: Pixels, subject: Pixels) -> Pixels:
    """Return the pixels with the gain that exposes `subject` well. That is a part of them, or all."""
    gain = USUAL_HIGHLIGHT / max(_highlight(subject), USUAL_HIGHLIGHT / MAX_GAIN)
    return cast(Pixels, cv2.convertScaleAbs(pixels, alpha=gain))


def _highlight(pixels: Pixels) -> int:
    step = max(min(pixels.shape[:2]) // SAMPLES_A_SIDE, 1)
    levels = np.sort(pixels[::step, ::step], axis=None, kind="stable")
    return int(levels[len(levels) * HIGHLIGHT_PERCENTILE // 100])
