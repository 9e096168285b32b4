"""A photo file, decoded no further than its faces need."""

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
from edge_runtime.errors import PhotoError
from edge_runtime.photo.dates import Taken, when_taken
from edge_runtime.photo.files import RAW_SUFFIXES, check_file
from edge_runtime.photo.picture import TURNS, Picture
from edge_runtime.photo.raw import raw_preview

MOST_PIXELS = 250_000_000
# A first decode keeps this long a side. It costs little more than the smallest, and usually spares a second.
FIRST_SIDE = 1400
COMMON_FORMATS = ("JPEG", "PNG", "GIF", "BMP")
OTHER_FORMATS = ("WEBP", "TIFF", "AVIF", "HEIF")

Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)


class Photo(Picture):
    """The format is told by the content, whatever the name says."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self._reduction = math.inf
        self._whole: Image.Image | None = None
        with self._reading():
            check_file(self.path)
            self._preview = raw_preview(self.path) if self.path.suffix.lower() in RAW_SUFFIXES else None
            with self._open() as image:
                if image.width * image.height > MOST_PIXELS:
                    raise Image.DecompressionBombError
                applied = image.getexif().get(Base.Orientation) if image.format == "TIFF" else None
                if image.format in ("PNG", "TIFF"):  # a PNG's tags may follow its pixels; a TIFF turns as it loads
                    self._whole = image
                    image.load()
                self.tags, xmp, self.size = _tags(image), image.info.get("xmp") or b"", image.size
                self.profile = image.info.get("icc_profile") if image.mode.startswith("RGB") else None
                applied = applied or image.info.get("original_orientation")  # by the decoder, as HEIF's does
        self.xmp = xmp if isinstance(xmp, bytes) else str(xmp).encode()
        if self._preview:
            self.tags = self._preview.tags | self.tags
        orientation = self.tags.get(Base.Orientation)
        self._orientation = orientation if isinstance(orientation, int) and orientation in TURNS else 1
        self.orientation = applied if isinstance(applied, int) and applied in TURNS else self._orientation
        if self._orientation > 4:
            self.size = self.size[1], self.size[0]

    @cached_property
    def taken(self) -> Taken | None:
        return when_taken(self.path, self.tags, self.xmp)

    def _stored(self, scale: float) -> Pixels:
        if self._reduction == math.inf:
            scale = max(scale, FIRST_SIDE / max(self.size))
        reduction = next(step for step in (8, 4, 2, 1) if step * scale <= 1 or step == 1)
        if reduction < self._reduction:
            with self._reading():
                self._pixels, self._reduction = np.asarray(self._decode(reduction)), reduction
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
        except UnidentifiedImageError:  # the other decoders are slow to import
            from pillow_heif import register_heif_opener

            register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
            return Image.open(source, formats=OTHER_FORMATS)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except PhotoError:
            raise
        except UnidentifiedImageError as error:
            raise PhotoError(f"{self.path}: not a photo in a known format") from error
        except Image.DecompressionBombError as error:
            raise PhotoError(f"{self.path}: larger than the limit of {MOST_PIXELS // 10**6} megapixels") from error
        except MemoryError as error:
            raise PhotoError(f"{self.path}: too large for the memory that is free") from error
        except Exception as error:  # decoders raise many kinds for damaged data
            reason = getattr(error, "strerror", None) or f"damaged ({' '.join(str(error).split())})"
            raise PhotoError(f"{self.path}: {reason}") from error


def _tags(image: Image.Image) -> dict[int, object]:
    """Damaged tags do not cost a photo its faces."""
    tags: dict[int, object] = {}
    try:
        tags |= (exif := image.getexif())
        tags |= exif.get_ifd(IFD.Exif)
        tags[Base.GPSInfo] = exif.get_ifd(IFD.GPSInfo).get(GPS.GPSLatitude)
    except (OSError, ValueError, TypeError, SyntaxError, struct.error):
        pass
    return tags


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep greys to white
        values = np.asarray(image)
        image = Image.fromarray((values * np.float32(255 / max(values.max(), 1e-6))).clip(0).astype(np.uint8))
    if image.has_transparency_data:
        rgba, image = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        image.paste(rgba, mask=rgba)
    return image if image.mode == "RGB" else image.convert("RGB")
