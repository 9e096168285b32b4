"""Decode a HEIC photo with FFmpeg, tile by tile. That is faster than libheif, and never holds the full-size picture."""

import math
import struct
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from edge_runtime.arrays import Pixels
from edge_runtime.photo.heif_items import HeifItems, Item
from edge_runtime.photo.memory import memory_for

ALPHA_NAMES = (b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
NCLX = struct.Struct(">4sHHHB")  # "nclx", the primaries, the transfer curve, the matrix, and a bit for the full range.
BYTES_A_TILE_PIXEL = 10  # The decoder's frame and tables, and the RGB copy. Some files are one huge tile.


class _UnusualError(Exception):
    """The file uses a part of the format that is left to libheif."""


def decode_heic(path: Path, reduction: int) -> Pixels | None:
    """Return the main picture, upright, at 1 / `reduction` of its size and over white where it is transparent.

    Return None for a file that is unusual or damaged, so that libheif reads it or says what is wrong. Raise
    `EOFError` if tiles are missing, which libheif would leave blank in silence.
    """
    try:
        with path.open("rb") as file:
            heif = HeifItems(file)
            primary = heif.items[heif.primary]
            pixels = _decode(heif, primary, reduction, "rgb24")
            for alpha in [item for item in heif.items.values() if _is_alpha_of(item, heif.primary)]:
                if b"prem" in primary.references or _size(alpha) != _size(primary):
                    raise _UnusualError
                _lay_over_white(pixels, _decode(heif, alpha, reduction, "gray"))
        return _transformed(pixels, primary, reduction)
    except (_UnusualError, av.FFmpegError, LookupError, ValueError, struct.error):
        return None


def _decode(heif: HeifItems, picture: Item, reduction: int, pixel_format: str) -> Pixels:
    """Decode a picture that is one tile or a grid of them, to shape (height, width, channels), as it is stored."""
    is_grid = picture.kind == b"grid"
    tiles = [heif.items[id] for id in picture.references[b"dimg"]] if is_grid else [picture]
    columns = heif.data(picture)[3] + 1 if is_grid else 1
    tile_width, tile_height = _size(tiles[0])
    if any(tile.kind != b"hvc1" or (is_grid and tile.values(b"clap")) for tile in tiles):
        raise _UnusualError
    if is_grid and any(_is_alpha_of(item, picture.references[b"dimg"][0]) for item in heif.items.values()):
        raise _UnusualError  # Each tile has a transparency of its own.
    if is_grid and (tile_width % reduction or tile_height % reduction):
        raise _UnusualError

    width, height = _size(picture)
    decoder = _TileDecoder(heif, picture, pixel_format)
    with memory_for(BYTES_A_TILE_PIXEL * tile_width * tile_height):
        if not is_grid:
            return decoder.decode(picture, reduction)
        pixels = np.zeros((height // reduction, width // reduction, 3 if pixel_format == "rgb24" else 1), np.uint8)
        for index, tile in enumerate(tiles):
            row, column = divmod(index, columns)
            part = decoder.decode(tile, reduction)
            place = pixels[row * tile_height // reduction :, column * tile_width // reduction :]
            place[: len(part), : part.shape[1]] = part[: len(place), : place.shape[1]]  # The last tiles jut out.
    return pixels


class _TileDecoder:
    """Decodes the tiles of one picture. It keeps FFmpeg's decoder and colour converter from one tile to the next."""

    def __init__(self, heif: HeifItems, picture: Item, pixel_format: str) -> None:
        self._heif = heif
        self._picture = picture
        self._pixel_format = pixel_format
        self._codecs: dict[bytes, av.VideoCodecContext] = {}
        self._reformatter = VideoReformatter()

    def decode(self, tile: Item, reduction: int) -> Pixels:
        """Return a tile's reduced pixels, in shape (height, width, channels)."""
        codec = self._codec_for(tile.values(b"hvcC")[0])
        frames = codec.decode(av.Packet(self._heif.data(tile))) + codec.decode(None)
        codec.flush_buffers()
        frame = frames[0]
        # What the file says of the colours outranks what the coded picture says.
        for colour in tile.values(b"colr") + self._picture.values(b"colr"):
            if colour.startswith(b"nclx"):
                _, _, _, frame.colorspace, full_range = NCLX.unpack_from(colour)
                frame.color_range = ColorRange.JPEG if full_range else ColorRange.MPEG
        converted = self._reformatter.reformat(frame, format=self._pixel_format, threads=1)
        width, height = (side // reduction for side in _size(tile))
        pixels = cast(Pixels, converted.to_ndarray())[: height * reduction, : width * reduction]
        if reduction > 1:
            pixels = cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
        return pixels.reshape(height, width, -1)

    def _codec_for(self, configuration: bytes) -> av.VideoCodecContext:
        if configuration not in self._codecs:
            codec = self._codecs[configuration] = av.CodecContext.create("hevc", "r")
            codec.extradata = configuration
            codec.thread_count = 1  # Photos are spread over the cores already.
            codec.options = {"err_detect": "explode"}
        return self._codecs[configuration]


def _size(item: Item) -> tuple[int, int]:
    """Return an item's width and height, before it is cropped or turned."""
    width, height = struct.unpack_from(">4xII", item.values(b"ispe")[0])
    return width, height


def _is_alpha_of(item: Item, picture: int) -> bool:
    names = (content[4:] for content in item.values(b"auxC"))
    return picture in item.references.get(b"auxl", []) and any(name.startswith(ALPHA_NAMES) for name in names)


def _lay_over_white(pixels: Pixels, opacity: Pixels) -> None:
    """Blend in place, row by row, so that no second picture is made."""
    for row, alpha in zip(pixels, opacity, strict=True):
        row[:] = 255 - ((255 - row) * alpha.astype(np.uint16) + 127) // 255


def _transformed(pixels: Pixels, picture: Item, reduction: int) -> Pixels:
    """Crop, turn and mirror a picture, in the order of its properties. The result is a view."""
    for kind, content in picture.properties:
        if kind == b"irot":
            pixels = np.rot90(pixels, content[0] % 4)
        elif kind == b"imir":
            pixels = np.flip(pixels, axis=content[0] % 2)
        elif kind == b"clap":  # Four fractions: the width and height, and how far the middle moves in x and y.
            fractions = np.reshape(struct.unpack(">8i", content), (4, 2))
            size, shift = (fractions[:, 0] / fractions[:, 1] / reduction).reshape(2, 2)
            left, top = np.maximum((pixels.shape[1::-1] - size) / 2 + shift, 0).astype(int)
            pixels = pixels[top : top + math.ceil(size[1]), left : left + math.ceil(size[0])]
    return pixels
