"""Turn an opened photo into RGB pixels, with the decoder that needs the least time and memory for it."""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, TiffImagePlugin
from PIL.ExifTags import Base

from edge_runtime.arrays import Pixels
from edge_runtime.photo.bands import BAND_PIXELS, can_be_streamed, streamed_bands
from edge_runtime.photo.memory import memory_for
from edge_runtime.photo.picture import TURNS, upright_size

JPEG_FORMATS = ("JPEG", "MPO")
END_OF_IMAGE = b"\xff\xd9"  # The marker that ends a JPEG.
FILLER = bytes(range(1, 255)) * 8  # Arbitrary JPEG data, with no marker in it.
MIN_STREAMED_PIXELS = 25_000_000  # Up to here, Pillow's copy and ours fit into a worker's memory together.
MAX_UNBANDED = 13_000_000  # Pixels. Up to a phone's usual photo, one copy is quicker and fits too.
# The memory that a decoder takes for each pixel, with a margin. Most only fill Pillow's picture.
PILLOW_BYTES = 4
NARROW_MODE_BYTES = {"1": 1, "L": 1, "P": 1, "I;16": 2, "I;16B": 2}
DECODER_BYTES = {"AVIF": 12, "HEIF": 18, "WEBP": 17}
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
    if image.format == "HEIF":
        with suppress(ImportError):  # Without PyAV, libheif does the work.
            from edge_runtime.photo.heic import decode_heic

            if (pixels := decode_heic(path, reduction)) is not None:
                return pixels
    elif image.width * image.height >= MIN_STREAMED_PIXELS and can_be_streamed(image):
        orientation = _tiff_orientation(image)
        with path.open("rb") as file:
            pixels = _joined(streamed_bands(image, file), upright_size(image.size, orientation), reduction)
        return TURNS[orientation](pixels)
    with memory_for(_decoder_bytes(image) + 3 * image.width * image.height / reduction**2):
        return _pixels_of(image, reduction)


def _tiff_orientation(image: Image.Image) -> int:
    """Return the orientation that Pillow applies to a TIFF as it loads. For another format that is 1."""
    orientation = image.getexif().get(Base.Orientation) if image.format == "TIFF" else None
    return orientation if orientation in TURNS else 1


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


def _strip_bytes(image: Image.Image) -> int:
    """Return the size of a compressed TIFF's largest strip or tile, which its decoder holds whole. Otherwise, 0."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile) or image.info["compression"] == "raw":
        return 0
    return int(max(image.tag_v2.get(Base.StripByteCounts) or image.tag_v2.get(Base.TileByteCounts) or [0]))


def _decoder_bytes(image: Image.Image) -> float:
    """Estimate the most memory that Pillow takes to load an image."""
    pixel_bytes = DECODER_BYTES.get(str(image.format)) or NARROW_MODE_BYTES.get(image.mode, PILLOW_BYTES)
    needed: float = pixel_bytes * image.width * image.height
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
    return _joined(_bands(image), image.size, reduction, brightest)


def _joined(
    bands: Iterable[Image.Image], size: tuple[int, int], reduction: int, brightest: float | None = None
) -> Pixels:
    """Convert the bands of a picture of this width and height to RGB, reduce them, and put them together."""
    width, height = size
    pixels = np.zeros((math.ceil(height / reduction), math.ceil(width / reduction), 3), np.uint8)
    done = 0
    waiting = np.empty((0, width, 3), np.uint8)  # Rows that do not yet make up a whole reduced row.
    for band in bands:
        waiting = np.concatenate([waiting, _rgb(band, brightest)])
        ready = len(waiting) if done + len(waiting) == height else len(waiting) // reduction * reduction
        if ready:
            rows = np.asarray(Image.fromarray(waiting[:ready]).reduce(reduction)) if reduction > 1 else waiting
            pixels[done // reduction :][: len(rows)] = rows
        done += ready
        waiting = waiting[ready:]
    return pixels


def _bands(image: Image.Image) -> Iterator[Image.Image]:
    """Cut a loaded image into bands, so that converting it does not copy it whole."""
    rows = max(BAND_PIXELS // image.width, 1)
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _brightest(image: Image.Image) -> float:
    return max(1e-6, *(float(np.asarray(band).max()) for band in _bands(image)))


def _rgb(image: Image.Image, brightest: float | None) -> Image.Image:
    """Convert any mode to 8-bit RGB, over white where it is transparent. Deep grey is scaled to its `brightest`."""
    if brightest:  # Pillow would clip it to white.
        image = Image.fromarray((np.asarray(image) * np.float32(255 / brightest)).clip(0).astype(np.uint8))
    if image.has_transparency_data:
        rgba = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(rgba, mask=rgba)
    return image if image.mode == "RGB" else image.convert("RGB")
