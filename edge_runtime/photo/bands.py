"""Read a huge PNG or TIFF as bands of rows, from top to bottom, so that it is never held whole.

Pillow decodes only whole pictures. So each band is handed to it as a small picture of its own.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from itertools import accumulate
from typing import BinaryIO

import numpy as np
from PIL import Image, TiffImagePlugin, TiffTags
from PIL.ExifTags import Base

from edge_runtime.photo.tags import png_chunks

BAND_PIXELS = 1_000_000  # A band has about this many.
MAX_BAND_PIXELS = 16_000_000  # A TIFF whose strips are larger gains too little.
READ_BYTES = 65_536  # A PNG's pixels may all lie in one chunk, so that is read in pieces.
PNG_HEADER = struct.Struct(">16xIIBB")  # The width, the height, the bits of a sample and the colour type.
PNG_MODES = {2: "RGB", 4: "LA", 6: "RGBA"}  # By colour type.
SEPARATE_PLANES = 2  # This `PlanarConfiguration` stores one colour after the other.
# The tags that say how the data of a TIFF's strips is decoded.
CODING_TAGS = (
    Base.BitsPerSample,
    Base.Compression,
    Base.PhotometricInterpretation,
    Base.FillOrder,
    Base.SamplesPerPixel,
    Base.Predictor,
    Base.ExtraSamples,
    Base.SampleFormat,
    Base.JPEGTables,
    Base.YCbCrSubSampling,
    Base.ReferenceBlackWhite,
)


def can_be_streamed(image: Image.Image) -> bool:
    """Tell whether a file is stored in small enough pieces. Grey and palette pictures are small enough as they are."""
    if len(image.getbands()) == 1:
        return False
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        if image.tag_v2.get(Base.PlanarConfiguration) == SEPARATE_PLANES or image.info["compression"] == "tiff_jpeg":
            return False  # The latter is the JPEG coding of TIFF 6.0, whose strips do not stand alone.
        return bool(_Pieces(image).height * image.tag_v2[Base.ImageWidth] <= MAX_BAND_PIXELS)
    return image.format == "PNG" and not image.info.keys() & {"interlace", "transparency"}


def streamed_bands(image: Image.Image, file: BinaryIO) -> Iterator[Image.Image]:
    """Yield the bands of an image that `can_be_streamed`, as they are stored in its `file`."""
    return _tiff_bands(image, file) if isinstance(image, TiffImagePlugin.TiffImageFile) else _png_bands(file)


def _png_bands(file: BinaryIO) -> Iterator[Image.Image]:
    width, height, bits, colour_type = PNG_HEADER.unpack(file.read(PNG_HEADER.size))
    mode = PNG_MODES[colour_type]
    sample_bytes = bits // 8
    row_bytes = 1 + width * len(mode) * sample_bytes  # The first byte says how the row is predicted.
    above = bytes(width * len(mode))
    for data in _inflated(file, row_bytes * max(BAND_PIXELS // width, 1), row_bytes * height):
        rows = np.frombuffer(data, np.uint8).reshape(-1, row_bytes)
        # Each byte of a sample is predicted by itself, so the low byte of 16 bits can be dropped already.
        rows = np.hstack([rows[:, :1], rows[:, 1::sample_bytes]])
        # A row may be predicted from the one above, so the band starts with the last one's final row, unpredicted.
        coded = zlib.compress(b"\0" + above + rows.tobytes(), level=0)
        band = Image.frombytes(mode, (width, len(rows) + 1), coded, "zip", mode)
        above = band.crop((0, len(rows), width, band.height)).tobytes()
        yield band.crop((0, 1, width, band.height))


def _inflated(file: BinaryIO, block_bytes: int, total_bytes: int) -> Iterator[bytearray]:
    """Yield the decompressed pixel data of a PNG, in blocks of one size but for the last."""
    inflater = zlib.decompressobj()
    block = bytearray()
    for kind, _, length in png_chunks(file):
        for start in range(0, length if kind == b"IDAT" else 0, READ_BYTES):
            data = file.read(min(READ_BYTES, length - start))
            while output := inflater.decompress(data, min(block_bytes, total_bytes) - len(block)):
                data = inflater.unconsumed_tail
                block += output
                if len(block) == min(block_bytes, total_bytes):
                    yield block
                    total_bytes -= len(block)
                    block = bytearray()
                    if not total_bytes:
                        return
    raise EOFError("the file is truncated")


class _Pieces:
    """Lists the strips or tiles of a TIFF's page. All have one `width` and `height`, and `across` lie side by side."""

    def __init__(self, image: TiffImagePlugin.TiffImageFile) -> None:
        tags = image.tag_v2
        page_width = tags[Base.ImageWidth]
        page_height = tags[Base.ImageLength]
        self.is_tiled = Base.TileOffsets in tags
        self.width: int = tags.get(Base.TileWidth, page_width)
        self.height: int = tags.get(Base.TileLength) or min(tags.get(Base.RowsPerStrip, page_height), page_height)
        self.across = math.ceil(page_width / self.width)
        offsets = tags.get(Base.TileOffsets) or tags[Base.StripOffsets]
        lengths = tags.get(Base.TileByteCounts) or tags.get(Base.StripByteCounts, ())
        self.extents: list[tuple[int, int]] = list(zip(offsets, lengths, strict=False))
        if image.info["compression"] == "raw" and not self.is_tiled:  # Such a strip can be cut at any row.
            row_bytes = page_width * tags[Base.SamplesPerPixel] * tags[Base.BitsPerSample][0] // 8
            starts = (offsets[row // self.height] + row % self.height * row_bytes for row in range(page_height))
            self.extents = [(start, row_bytes) for start in starts]
            self.height = 1


def _tiff_bands(image: TiffImagePlugin.TiffImageFile, file: BinaryIO) -> Iterator[Image.Image]:
    pieces = _Pieces(image)
    width = image.tag_v2[Base.ImageWidth]
    height = image.tag_v2[Base.ImageLength]
    down = 1 if pieces.is_tiled else max(BAND_PIXELS // (width * pieces.height), 1)  # The pieces' rows in a band.
    for top in range(0, height, down * pieces.height):
        rows = min(down * pieces.height, height - top)
        extents = pieces.extents[top // pieces.height * pieces.across :][: down * pieces.across]
        strips = [_read(file, *extent) for extent in extents]
        if not pieces.is_tiled:
            yield _decode_strips(image, strips, (width, rows), pieces.height)
            continue
        # A tile is coded as a strip is. So a row of them is decoded as a column, and then laid out.
        column = _decode_strips(image, strips, (pieces.width, pieces.height * len(strips)), pieces.height)
        band = Image.new(column.mode, (width, rows))
        for index in range(len(strips)):
            tile = column.crop((0, index * pieces.height, pieces.width, (index + 1) * pieces.height))
            band.paste(tile, (index * pieces.width, 0))
        yield band


def _read(file: BinaryIO, offset: int, length: int) -> bytes:
    if offset + length > file.seek(0, io.SEEK_END):
        raise EOFError("the file is truncated")
    file.seek(offset)
    return file.read(length)


def _decode_strips(
    source: TiffImagePlugin.TiffImageFile, strips: list[bytes], size: tuple[int, int], strip_rows: int
) -> Image.Image:
    """Decode some strips, by writing them into a TIFF that is coded as `source` is."""
    tags = TiffImagePlugin.ImageFileDirectory_v2(prefix=source.tag_v2.prefix)
    for tag in CODING_TAGS:
        if tag in source.tag_v2:
            tags.tagtype[tag] = source.tag_v2.tagtype[tag]
            tags[tag] = source.tag_v2[tag]
    lengths = tuple(map(len, strips))
    layout = {
        Base.ImageWidth: size[0],
        Base.ImageLength: size[1],
        Base.RowsPerStrip: strip_rows,
        Base.StripByteCounts: lengths,
        Base.StripOffsets: (0, *accumulate(lengths[:-1])),  # Pillow counts these from the end of the tags.
    }
    for tag, value in layout.items():
        tags.tagtype[tag] = TiffTags.LONG
        tags[tag] = value
    tags.save(content := io.BytesIO())
    content.writelines(strips)
    return Image.open(content, formats=["TIFF"])
