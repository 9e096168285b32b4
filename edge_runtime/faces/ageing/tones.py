"""Work on images of log levels, in which light and skin tone are added to a face's own marks, and not multiplied.

The difference between two such images therefore leaves the light and the tone alone.
"""

from typing import TypeVar, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, Pixels

Image = TypeVar("Image", Pixels, Floats)

BLACK_OFFSET = 14  # It is added to levels before their logarithm, so that noise in shadows does not count as detail.
LUMA_WEIGHTS = np.array([[0.3, 0.55, 0.15]])  # Of red, green and blue.
# A blur that is at least this wide is made on a half-size copy, which is faster, unless the image is too small.
WIDE_BLUR = 5
MIN_HALVED_SIDE = 8


def logarithm(pixels: Pixels) -> Floats:
    """Convert levels from 0 to 255 to log levels."""
    return cast(Floats, cv2.LUT(pixels, np.log(np.arange(256, dtype=np.float32) + BLACK_OFFSET)))


def levels(logs: Floats) -> Pixels:
    """Convert log levels back to levels from 0 to 255."""
    return cast(Pixels, cv2.convertScaleAbs(np.maximum(cv2.exp(logs), BLACK_OFFSET), beta=-BLACK_OFFSET))


def exposed(values: Floats, gain: float) -> Floats:
    """Multiply dark levels by `gain`, along a curve on which white stays white."""
    return cast(Floats, gain * values / (1 + (gain - 1) / 255 * values))


def lightness(image: Floats) -> Floats:
    """Reduce an image of shape (height, width, 3) to its luma, in shape (height, width)."""
    return cast(Floats, cv2.transform(image, LUMA_WEIGHTS))


def blur(image: Floats, sigma: float) -> Floats:
    """Apply a Gaussian blur of `sigma` pixels."""
    height, width = image.shape[:2]
    if sigma < WIDE_BLUR or min(height, width) < MIN_HALVED_SIDE:
        return cast(Floats, cv2.GaussianBlur(image, (0, 0), sigma))
    half = cv2.resize(image, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    return cast(Floats, cv2.resize(blur(cast(Floats, half), sigma / 2), (width, height)))


def sampled(image: Image, coordinates: Floats, flags: int = cv2.INTER_CUBIC) -> Image:
    """Sample an image at `coordinates` of shape (height, width, 2), as x and y. Its edge is repeated."""
    return cast(
        Image, cv2.remap(image, np.ascontiguousarray(coordinates), None, flags, borderMode=cv2.BORDER_REPLICATE)
    )


def ramp(values: ArrayLike, zero_at: float, one_at: float) -> Floats:
    """Map values smoothly from 0 to 1 between two bounds (smoothstep). Either bound may be the larger."""
    shares = np.clip((np.asarray(values, np.float32) - np.float32(zero_at)) / np.float32(one_at - zero_at), 0, 1)
    smooth: Floats = shares * shares * (3 - 2 * shares)
    return smooth
