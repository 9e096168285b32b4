"""Extract the preview that a camera embeds in its RAW file. The sensor's data is not needed, and may be unreadable."""

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base

from edge_runtime.errors import PhotoError
from edge_runtime.photo.tags import DAMAGED_TAGS, flat_tags

ORIENTATIONS = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # From LibRaw's numbers to EXIF's.


@dataclass(frozen=True)
class Preview:
    """Holds the picture from a RAW file."""

    content: bytes  # A JPEG, or a BMP if the preview is not compressed.
    tags: dict[int, object]  # The RAW file's own, for a preview that has none.


def raw_preview(path: Path) -> Preview | None:
    """Return the preview of a RAW file, or None if the file is not RAW after all."""
    try:
        import rawpy
    except ImportError as error:  # It has no wheel for 32-bit ARM.
        raise PhotoError(f"{path}: reading RAW files needs the package rawpy") from error
    with path.open("rb") as file, rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)
        except rawpy.LibRawError:
            return None
        try:
            thumbnail = raw.extract_thumb()
        except rawpy.LibRawError as error:
            raise PhotoError(f"{path}: this RAW file has no preview that can be read") from error
        content = thumbnail.data
        if not isinstance(content, bytes):
            Image.fromarray(content).save(bitmap := io.BytesIO(), "BMP")
            content = bitmap.getvalue()

        tags = _tiff_tags(file)
        with suppress(rawpy.LibRawError):  # To answer, rawpy unpacks the sensor's data, which is slow and may fail.
            if Base.Orientation not in tags:
                tags[Base.Orientation] = ORIENTATIONS.get(raw.sizes.flip)
            if Base.DateTimeOriginal not in tags:
                tags[Base.DateTimeOriginal] = raw.other.timestamp
        return Preview(content, tags)


def _tiff_tags(file: BinaryIO) -> dict[int, object]:
    """Return the tags of a RAW file that is laid out as a TIFF, as most are. For another, return none."""
    exif = Image.Exif()
    file.seek(0)
    try:
        exif.load_from_fp(file)
    except DAMAGED_TAGS:
        return {}
    return flat_tags(exif)
