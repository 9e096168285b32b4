"""Make photo files of any size, like a camera's, to time with."""

from pathlib import Path

import pillow_heif

from edge_runtime.device.samples import camera_picture

EXAMPLE_ALBUM = Path(__file__).parents[2] / "examples/album"
JPEG_QUALITY = 92  # A camera's.
HEIC_QUALITY = 45  # This is on libheif's own scale, and gives a file of under a megabyte at 12 MP.


def camera_file(source: Path, megapixels: float, target: Path) -> Path:
    """Write a resized copy of a photo, with a sensor's grain, and return `target`. Its suffix sets the format."""
    image = camera_picture(source, megapixels)
    if target.suffix == ".heic":
        pillow_heif.from_pillow(image).save(target, quality=HEIC_QUALITY, enc_params={"preset": "ultrafast"})
    else:
        image.save(target, quality=JPEG_QUALITY)
    return target
