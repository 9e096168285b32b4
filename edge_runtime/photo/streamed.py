"""Decode a huge PNG or TIFF with libvips, which reduces it a few rows at a time and never holds it whole."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyvips

from edge_runtime.arrays import Pixels


def decode_streamed(path: Path, kind: str, page: int, reduction: int) -> Pixels | None:
    """Return a page of a "PNG" or "TIFF" file at 1 / `reduction` of its size, as it is stored.

    Transparent areas become white, and deep grey is scaled to its brightest value.
    Return None if libvips cannot read the file.
    """
    try:
        with path.open("rb", buffering=0) as file:
            image = _load(file, kind, page)
            if image.bands == 1 and image.format != "uchar":
                brightest = max(image.max(), 1e-6)
                image = (_load(file, kind, page) * (255 / brightest)).cast("uchar").copy(interpretation="b-w")
            image = image.colourspace("srgb")
            if image.hasalpha():
                image = image[:4].flatten(background=255)
            image = image.shrink(reduction, reduction).cast("uchar")
            return np.frombuffer(image.write_to_memory(), np.uint8).reshape(image.height, image.width, 3)
    except pyvips.Error:
        return None


def _load(file: BinaryIO, kind: str, page: int) -> pyvips.Image:
    """Start to read a file from top to bottom. By naming the loader, no other format's decoder sees the file."""
    file.seek(0)
    source = pyvips.Source.new_from_descriptor(file.fileno())
    if kind == "PNG":
        return pyvips.Image.pngload_source(source, access="sequential", fail_on="truncated")
    return pyvips.Image.tiffload_source(source, page=page - 1, access="sequential", fail_on="truncated")
