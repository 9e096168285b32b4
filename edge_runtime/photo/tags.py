"""Read a photo's metadata without decoding its pixels."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

DAMAGED_TAGS = (OSError, ValueError, TypeError, SyntaxError, struct.error)  # What Pillow raises for them.
PNG_SIGNATURE_BYTES = 8
PNG_CHUNK_HEADER = struct.Struct(">I4s")  # Its length and its kind.
PNG_CHECKSUM_BYTES = 4
PNG_METADATA = (b"eXIf", b"iTXt", b"tEXt", b"zTXt")


def read_tags(image: Image.Image) -> dict[int, object]:
    """Return as many EXIF values as can be read, so that damaged tags do not cost a photo its faces.

    This also completes `image.info` of a PNG.
    """
    if isinstance(image, PngImagePlugin.PngImageFile):
        _read_late_chunks(image)
    try:
        return flat_tags(Image.Image.getexif(image))  # A PNG's own method would decode its pixels.
    except DAMAGED_TAGS:
        return {}


def flat_tags(exif: Image.Exif) -> dict[int, object]:
    """Join the main tags, the camera's and the latitude, as far as they can be read."""
    tags: dict[int, object] = {}
    with suppress(*DAMAGED_TAGS):
        tags |= exif
        tags |= exif.get_ifd(IFD.Exif)
        tags[Base.GPSInfo] = exif.get_ifd(IFD.GPSInfo).get(GPS.GPSLatitude)
    return tags


def png_chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Yield the kind, the start and the length of each chunk of a PNG, with the file at that start."""
    file.seek(PNG_SIGNATURE_BYTES)
    while len(header := file.read(PNG_CHUNK_HEADER.size)) == PNG_CHUNK_HEADER.size:
        length, kind = PNG_CHUNK_HEADER.unpack(header)
        if kind == b"IEND":
            return
        start = file.tell()
        yield kind, start, length
        file.seek(start + length + PNG_CHECKSUM_BYTES)


def _read_late_chunks(image: PngImagePlugin.PngImageFile) -> None:
    """Take in the metadata that follows a PNG's pixels, by seeking past them."""
    with open(image.filename, "rb") as file, suppress(*DAMAGED_TAGS):
        parser = PngImagePlugin.PngStream(file)
        for kind, start, length in png_chunks(file):
            if kind in PNG_METADATA:
                parser.call(kind, start, length)
                image.info |= parser.im_info
