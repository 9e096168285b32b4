"""Read the nested boxes of the ISO base media file format, which MP4, QuickTime and HEIF files are made of."""

import os
from collections.abc import Iterator
from typing import BinaryIO

HEADER_BYTES = 8  # A box starts with its size, which includes this header, and four letters for its kind.
LONG_SIZE = 1  # This size means that the real one follows, in eight more bytes.
OPEN_SIZE = 0  # This one means that the box runs to the end of the file.


def boxes(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Yield the kind and the content's length of each box from here on, with the file at the start of that content.

    The last box of a file that was cut short is longer than what is left of the file.
    """
    start = file.tell()
    end = file.seek(0, os.SEEK_END)
    while start + HEADER_BYTES <= end:
        file.seek(start)
        size = number(file, 4)
        kind = file.read(4)
        if size == LONG_SIZE:
            size = number(file, 8)
        elif size == OPEN_SIZE:
            size = end - start
        start += size
        if start < file.tell():
            return
        yield kind, start - file.tell()


def enter_box(file: BinaryIO, wanted: bytes) -> int:
    """Move to the content of the next box of this kind, and return its length. That is 0 if there is no such box."""
    return next((length for kind, length in boxes(file) if kind == wanted), 0)


def number(file: BinaryIO, length: int) -> int:
    """Read an unsigned big-endian number of `length` bytes."""
    return int.from_bytes(file.read(length), "big")
