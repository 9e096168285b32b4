"""Open a photo file, and decode it no further than its faces need."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageFile, TiffImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError, one_line
from edge_runtime.photo.dates import Taken, when_taken
from edge_runtime.photo.decoding import JPEG_FORMATS, decode_jpeg_file, decode_whole
from edge_runtime.photo.files import RAW_SUFFIXES, check_file
from edge_runtime.photo.memory import MAX_HELD_PIXELS
from edge_runtime.photo.picture import TURNS, Picture, shrink, upright_size
from edge_runtime.photo.raw import raw_preview
from edge_runtime.photo.tags import read_tags

MAX_PIXELS = 250_000_000  # Above the 200 megapixels of the largest phone cameras.
# A first decode keeps this long a side. It costs little more than the smallest, and usually spares a second.
FIRST_DECODE_SIDE = 1400
REDUCTIONS = (8, 4, 2, 1)  # The factors by which a JPEG can be reduced while it is decoded. Other formats follow it.
NOT_A_PAGE = 0b101  # The bits of a TIFF's NewSubfileType that mark a reduced copy and a mask.
COMMON_FORMATS = ("JPEG", "PNG", "GIF", "BMP")
OTHER_FORMATS = ("WEBP", "TIFF", "AVIF", "HEIF")

# Pillow's own limit is lower. A program that has switched it off keeps it off.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class _Decoded(NamedTuple):
    pixels: Pixels
    reduction: int


class Photo(Picture):
    """Reads a photo's metadata at once, and its pixels when they are asked for.

    The format is told by the content, whatever the name says. `tags` holds the EXIF values, `xmp` the embedded packet,
    `profile` the ICC profile, and `orientation` the EXIF orientation of the pixels as they lie in the file.
    `page` counts from 1, and only a TIFF has more than one.
    """

    def __init__(self, path: str | PathLike[str], page: int = 1) -> None:
        self.path = Path(path)
        self.page = page
        self._given: _Decoded | None = None  # The finest pixels that have been asked for so far.
        self._finest: _Decoded | None = None  # Kept for the formats that are decoded only once.
        with self._reading():
            check_file(self.path)
            self._preview = raw_preview(self.path) if self.path.suffix.lower() in RAW_SUFFIXES else None
            with self._open() as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                self._format = image.format
                self.tags = read_tags(image)
                self.profile = image.info.get("icc_profile") if image.mode.startswith("RGB") else None
                xmp = image.info.get("xmp") or b""
                decoded_size = image.size
                # The decoders of TIFF and HEIF turn the picture upright themselves.
                already_applied = image.info.get("original_orientation")
                if image.format == "TIFF":
                    already_applied = self.tags.pop(Base.Orientation, None)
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

    @property
    def max_scale(self) -> float:
        """Return the largest scale at which the photo fits into a worker's memory."""
        return 1 / min(factor for factor in REDUCTIONS if math.prod(self.size) / factor**2 <= MAX_HELD_PIXELS)

    def pages(self) -> Iterator["Photo"]:
        """Yield this page and each that follows it in a TIFF. A page's pixels are let go when the next is asked for."""
        yield self
        for page in self._later_pages():
            self._given = self._finest = None
            yield Photo(self.path, page)

    def _later_pages(self) -> list[int]:
        if self._format != "TIFF" or self.path.suffix.lower() in RAW_SUFFIXES:
            return []
        pages = []
        with self._reading(), self._open() as image:
            assert isinstance(image, TiffImagePlugin.TiffImageFile)
            for index in range(self.page, image.n_frames):
                image.seek(index)
                if not image.tag_v2.get(Base.NewSubfileType, 0) & NOT_A_PAGE:
                    pages.append(index + 1)
        return pages

    def _stored(self, scale: float) -> Pixels:
        if not self._given:
            scale = max(scale, FIRST_DECODE_SIDE / max(self.size))
        reduction = next((factor for factor in REDUCTIONS if factor * scale <= 1), 1)
        if not self._given or reduction < self._given.reduction:
            with self._reading():
                self._given = _Decoded(self._decode(reduction), reduction)
        return self._given.pixels

    def _decode(self, reduction: int) -> Pixels:
        if self._format in JPEG_FORMATS:
            return decode_jpeg_file(self._preview.content if self._preview else self.path, reduction)
        # The other formats take as long at any size, so they are decoded once, in full. Only a huge photo is at first
        # reduced further than `max_scale`, since few faces need more and that would fill a worker's memory.
        if not self._finest or reduction < self._finest.reduction:
            finest = min(reduction, 1 if self.max_scale == 1 else round(2 / self.max_scale))
            self._finest = self._given = None
            with self._open() as image:
                self._finest = _Decoded(decode_whole(image, self.path, finest), finest)
        return shrink(self._finest.pixels, max(self.size) // reduction)

    def _open(self) -> ImageFile.ImageFile:
        source = io.BytesIO(self._preview.content) if self._preview else self.path
        try:
            image = Image.open(source, formats=COMMON_FORMATS)
        except UnidentifiedImageError:  # The other decoders are slow to import.
            from pillow_heif import register_heif_opener

            register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
            image = Image.open(source, formats=OTHER_FORMATS)
        if self.page > 1:
            image.seek(self.page - 1)
        return image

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
