"""Make pictures to time and to check with, from the one portrait in the package."""

from pathlib import Path

import numpy as np
from PIL import Image

from edge_runtime.photo.photo import Photo

PORTRAIT = Path(__file__).with_name("portrait.jpg")
GRAIN = 4  # Levels of noise, either way.


def camera_picture(source: Path, megapixels: float) -> Image.Image:
    """Resize a photo, and add a sensor's grain so that its file is as large as a camera's."""
    image = Image.fromarray(Photo(source).pixels())
    scale = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
    pixels = np.array(image.resize((round(image.width * scale), round(image.height * scale))))
    grain = np.random.default_rng(0).integers(0, 2 * GRAIN + 1, (*pixels.shape[:2], 1), np.uint8)
    pixels.clip(GRAIN, 255 - GRAIN, out=pixels)
    pixels += grain - np.uint8(GRAIN)  # A negative difference wraps round, and so subtracts.
    return Image.fromarray(pixels)
