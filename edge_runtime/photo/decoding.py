"""Turn an opened photo into RGB pixels, with the decoder that needs the least time and memory for it."""

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, TiffImagePlugin
from PIL.ExifTags import Base

from edge_runtime.arrays import Pixels
from edge_runtime.photo.memory import memory_for
from edge_runtime.photo.picture import TURNS

JPEG_FORMATS = ("JPEG", "MPO")
END_OF_IMAGE = b"\xff\xd9"  # The marker that ends a JPEG.
FILLER = bytes(range(1, 255)) * 8  # Arbitrary JPEG data, with no marker in it.
MIN_STREAMED_PIXELS = 25_000_000  # Up to here, Pillow's copy and ours fit into a worker's memory together.
BAND_PIXELS = 1_000_000  # A picture is converted in bands of about this size, so that it is not copied whole.
MAX_UNBANDED = 13_000_000  # Pixels. Up to a phone's usual photo, one copy is quicker and fits too.
# The memory that a decoder takes for each pixel, with a margin. Most only fill Pillow's picture.
PILLOW_BYTES = 4
DECODER_BYTES = {"AVIF": 12, "HEIF": 18, "WEBP": 17}
STREAMING_BYTES = 80_000_000  # For the rows that libvips keeps at hand, of a photo of 200 megapixels.
COEFFICIENT_BYTES = 2  # A progressive JPEG is held whole as coefficients, however far it is then reduced.


def decode_jpeg_file(source: Path | bytes, reduction: int) -> Pixels:
    """Decode a JPEG at 1 / `reduction` of its size. It may lack its end marker, but none of its pixels."""
    try:
        return _decode_jpeg(source, reduction)
    except OSError:
        # If all the pixels are there, then whatever follows them makes no difference.
        content = source if isinstance(source, bytes) else source.read_bytes()
        ended, filled = (_decode_jpeg(content + tail + END_OF_IMAGE, reduction) for tail in (b"", FILLER))
        if not np.array_equal(ended, filled):
            raise
        return ended


def decode_whole(image: ImageFile.ImageFile, path: Path, reduction: int) -> Pixels:
    """Decode any other format, to about 1 / `reduction` of its size. A TIFF or a HEIC comes out upright."""
    output_bytes = 3 * image.width * image.height / reduction**2
    if image.format == "HEIF":
        with suppress(ImportError):  # Without PyAV, libheif does the work.
            from edge_runtime.photo.heic import decode_heic

            if (pixels := decode_heic(path, reduction)) is not None:
                return pixels
    elif _is_worth_streaming(image):
        with suppress(ImportError):  # libvips has no wheel for 32-bit ARM.
            from edge_runtime.photo.streamed import decode_streamed

            with memory_for(STREAMING_BYTES + output_bytes):
                pixels = decode_streamed(path, str(image.format), image.tell() + 1, reduction)
            if pixels is not None:
                return TURNS.get(_tiff_orientation(image), TURNS[1])(pixels)
    with memory_for(_decoder_bytes(image) + output_bytes):
        return _pixels_of(image, reduction)


def _tiff_orientation(image: Image.Image) -> int:
    """Return the orientation that Pillow applies to a TIFF as it loads. For another format that is 1."""
    return image.getexif().get(Base.Orientation, 1) if image.format == "TIFF" else 1


def _decode_jpeg(source: Path | bytes, reduction: int) -> Pixels:
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=["JPEG"]) as image:
        coefficients = image.width * image.height * _samples_a_pixel(image) if "progressive" in image.info else 0
        image.draft("RGB", (max(image.width // reduction, 1), max(image.height // reduction, 1)))
        with memory_for(COEFFICIENT_BYTES * coefficients + (PILLOW_BYTES + 3) * image.width * image.height):
            return _pixels_of(image, reduction=1)


def _samples_a_pixel(jpeg: Image.Image) -> float:
    """Return 3 for a JPEG with colour at full resolution, 1.5 for the usual subsampling, and so on."""
    samples = [across * down for _, across, down, _ in getattr(jpeg, "layer", ())]
    return float(sum(samples) / max(samples))


def _is_worth_streaming(image: Image.Image) -> bool:
    """Tell whether a file is large, and stored in pieces from top to bottom."""
    if image.format not in ("PNG", "TIFF") or image.info.get("interlace"):
        return False
    return image.width * image.height >= MIN_STREAMED_PIXELS and _strip_bytes(image) < MIN_STREAMED_PIXELS


def _strip_bytes(image: Image.Image) -> int:
    """Return the size of a compressed TIFF's largest strip or tile, which its decoder holds whole. Otherwise, 0."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile) or image.info["compression"] == "raw":
        return 0
    return int(max(image.tag_v2.get(Base.StripByteCounts) or image.tag_v2.get(Base.TileByteCounts) or [0]))


def _decoder_bytes(image: Image.Image) -> float:
    """Estimate the most memory that Pillow takes to load an image."""
    needed: float = DECODER_BYTES.get(str(image.format), PILLOW_BYTES) * image.width * image.height
    if _tiff_orientation(image) != 1:  # It is turned into a copy.
        needed *= 2
    if isinstance(image, TiffImagePlugin.TiffImageFile) and _strip_bytes(image):
        tags = image.tag_v2
        pieces = len(tags.get(Base.StripByteCounts) or tags[Base.TileByteCounts])
        bits = max(tags.get(Base.BitsPerSample, [1])) * tags.get(Base.SamplesPerPixel, 1)
        needed += _strip_bytes(image) + bits / 8 * image.width * image.height / pieces
    return needed


def _pixels_of(image: Image.Image, reduction: int) -> Pixels:
    """Load an image, and copy it into an array as reduced RGB."""
    image.load()
    width, height = image.size
    if image.mode == "RGB" and not image.has_transparency_data and reduction == 1 and width * height <= MAX_UNBANDED:
        return np.asarray(image)
    brightest = _brightest(image) if image.mode.startswith(("I", "F")) else None
    pixels = np.empty((math.ceil(height / reduction), math.ceil(width / reduction), 3), np.uint8)
    for top, band in _bands(image, reduction):
        band = _rgb(band, brightest)
        rows = np.asarray(band.reduce(reduction) if reduction > 1 else band)
        pixels[top // reduction :][: len(rows)] = rows
    return pixels


def _bands(image: Image.Image, multiple: int = 1) -> Iterator[tuple[int, Image.Image]]:
    """Yield the first row and the pixels of each band of an image. Their height is a `multiple`, but for the last."""
    rows = max(BAND_PIXELS // image.width // multiple, 1) * multiple
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def _brightest(image: Image.Image) -> float:
    return max(1e-6, *(float(np.asarray(band).max()) for _, band in _bands(image)))


def _rgb(image: Image.Image, brightest: float | None) -> Image.Image:
    """Convert any mode to 8-bit RGB, over white where it is transparent. Deep grey is scaled to its `brightest`."""
    if brightest:  # Pillow would clip it to white.
        image = Image.fromarray((np.asarray(image) * np.float32(255 / brightest)).clip(0).astype(np.uint8))
    if image.has_transparency_data:
        rgba = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(rgba, mask=rgba)
    return image if image.mode == "RGB" else image.convert("RGB")
