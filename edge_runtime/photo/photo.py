"""Open a photo file, and decode it no further than its faces need."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import GPS, IFD, Base

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError, one_line
from edge_runtime.photo.dates import Taken, when_taken
from edge_runtime.photo.files import RAW_SUFFIXES, check_file
from edge_runtime.photo.picture import TURNS, Picture, upright_size
from edge_runtime.photo.raw import raw_preview

MAX_PIXELS = 250_000_000  # Above the 200 megapixels of the largest phone cameras.
# A first decode keeps this long a side. It costs little more than the smallest, and usually spares a second.
FIRST_DECODE_SIDE = 1400
JPEG_REDUCTIONS = (8, 4, 2)  # The factors by which a JPEG can be reduced while it is decoded.
COMMON_FORMATS = ("JPEG", "PNG", "GIF", "BMP")
OTHER_FORMATS = ("WEBP", "TIFF", "AVIF", "HEIF")

# Pillow's own limit is lower. A program that has switched it off keeps it off.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class Photo(Picture):
    """Reads a photo's metadata at once, and its pixels when they are asked for.

    The format is told by the content, whatever the name says. `tags` holds the EXIF values, `xmp` the embedded packet,
    `profile` the ICC profile, and `orientation` the EXIF orientation of the pixels as they lie in the file.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self._reduction = math.inf  # The factor by which the pixels decoded so far are reduced.
        self._whole: Image.Image | None = None  # Kept for formats that can only be decoded at full size.
        with self._reading():
            check_file(self.path)
            self._preview = raw_preview(self.path) if self.path.suffix.lower() in RAW_SUFFIXES else None
            with self._open() as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                # The decoders of TIFF and HEIF turn the picture upright themselves.
                already_applied = image.getexif().get(Base.Orientation) if image.format == "TIFF" else None
                if image.format in ("PNG", "TIFF"):  # A PNG's tags may follow its pixels, and a TIFF turns as it loads.
                    self._whole = image
                    image.load()
                self.tags = _read_tags(image)
                self.profile = image.info.get("icc_profile") if image.mode.startswith("RGB") else None
                xmp = image.info.get("xmp") or b""
                decoded_size = image.size
                already_applied = already_applied or image.info.get("original_orientation")
        self.xmp = xmp if isinstance(xmp, bytes) else str(xmp).encode()
        if self._preview:
            self.tags = self._preview.tags | self.tags
        self._orientation = _valid_orientation(self.tags.get(Base.Orientation)) or 1
        self.orientation = _valid_orientation(already_applied) or self._orientation
        self.size = upright_size(decoded_size, self._orientation)

    @cached_property
    def taken(self) -> Taken | None:
        """Return when the photo was taken, if that is known."""
        return when_taken(self.path, self.tags, self.xmp)

    def _stored(self, scale: float) -> Pixels:
        if self._reduction == math.inf:
            scale = max(scale, FIRST_DECODE_SIDE / max(self.size))
        reduction = next((factor for factor in JPEG_REDUCTIONS if factor * scale <= 1), 1)
        if reduction < self._reduction:
            with self._reading():
                self._pixels = np.asarray(self._decode(reduction))
            self._reduction = reduction
        return self._pixels

    def _decode(self, reduction: int) -> Image.Image:
        if not self._whole:
            with self._open() as image:
                reduced = image.draft("RGB", (max(image.width // reduction, 1), max(image.height // reduction, 1)))
                image.load()
                if image.format in ("JPEG", "MPO") and reduced:
                    return _rgb(image)
                self._whole = image
        self._whole = _rgb(self._whole)
        return self._whole.reduce(reduction) if reduction > 1 else self._whole

    def _open(self) -> Image.Image:
        source = io.BytesIO(self._preview.jpeg) if self._preview else self.path
        try:
            return Image.open(source, formats=COMMON_FORMATS)
        except UnidentifiedImageError:  # The other decoders are slow to import.
            from pillow_heif import register_heif_opener

            register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
            return Image.open(source, formats=OTHER_FORMATS)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turn whatever goes wrong in a decoder into a `PhotoError` that names the file."""
        try:
            yield
        except PhotoError:
            raise
        except UnidentifiedImageError as error:
            raise PhotoError(f"{self.path}: not a photo in a known format") from error
        except Image.DecompressionBombError as error:
            raise PhotoError(f"{self.path}: larger than the limit of {MAX_PIXELS // 10**6} megapixels") from error
        except MemoryError as error:
            raise PhotoError(f"{self.path}: too large for the memory that is free") from error
        except Exception as error:  # Decoders raise many kinds for damaged data.
            reason = getattr(error, "strerror", None) or f"damaged ({one_line(error)})"
            raise PhotoError(f"{self.path}: {reason}") from error


def _valid_orientation(value: object) -> int | None:
    return value if isinstance(value, int) and value in TURNS else None


def _read_tags(image: Image.Image) -> dict[int, object]:
    """Return as many EXIF values as can be read, so that damaged tags do not cost a photo its faces."""
    tags: dict[int, object] = {}
    try:
        exif = image.getexif()
        tags |= exif
        tags |= exif.get_ifd(IFD.Exif)
        tags[Base.GPSInfo] = exif.get_ifd(IFD.GPSInfo).get(GPS.GPSLatitude)
    except (OSError, ValueError, TypeError, SyntaxError, struct.error):
        pass
    return tags


def _rgb(image: Image.Image) -> Image.Image:
    """Convert an image of any mode to 8-bit RGB, over white where it is transparent."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep greys to white.
        values = np.asarray(image)
        image = Image.fromarray((values * np.float32(255 / max(values.max(), 1e-6))).clip(0).astype(np.uint8))
    if image.has_transparency_data:
        rgba = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(rgba, mask=rgba)
    return image if image.mode == "RGB" else image.convert("RGB")
