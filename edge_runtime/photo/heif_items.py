"""Read the index of a HEIF file (ISO/IEC 23008-12): which items it holds, where they lie, and how they relate."""

from collections import defaultdict
from dataclasses import dataclass, field
from io import SEEK_END, BytesIO
from typing import BinaryIO

from edge_runtime.photo.isobmff import boxes, enter_box, number


@dataclass
class Item:
    """Describes a picture, a tile, a grid of tiles or a block of metadata."""

    kind: bytes = b""  # Such as b"hvc1" for HEVC, or b"grid".
    extents: list[tuple[int, int]] = field(default_factory=list)  # The offset and length of each piece of its data.
    is_inline: bool = False  # Its data lies in the index itself.
    properties: list[tuple[bytes, bytes]] = field(default_factory=list)  # Each kind and content, in the file's order.
    references: dict[bytes, list[int]] = field(default_factory=dict)  # The items that it points to, by kind of link.

    def values(self, wanted: bytes) -> list[bytes]:
        """Return the content of each property of this kind."""
        return [content for kind, content in self.properties if kind == wanted]


class HeifItems:
    """Holds the `items` of an open file by their id, and the id of the `primary` one.

    It trusts the counts in the index, so give it only a file that libheif has opened.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        meta = BytesIO(file.read(enter_box(file, b"meta")))
        _version(meta)
        parts = dict(_children(meta))
        self._inline_data = parts.get(b"idat", BytesIO())
        self.items: dict[int, Item] = defaultdict(Item)
        self.primary = number(parts[b"pitm"], 4 if _version(parts[b"pitm"]) else 2)
        self._read_kinds(parts[b"iinf"])
        self._read_extents(parts[b"iloc"])
        self._read_properties(parts[b"iprp"])
        self._read_references(parts.get(b"iref", BytesIO()))

    def data(self, item: Item) -> bytes:
        """Return an item's bytes. Raise `EOFError` if the file ends before them."""
        source = self._inline_data if item.is_inline else self._file
        end = source.seek(0, SEEK_END)
        pieces = []
        for offset, length in item.extents:
            if offset + length > end:
                raise EOFError("the file is truncated")
            source.seek(offset)
            pieces.append(source.read(length))
        return b"".join(pieces)

    def _read_kinds(self, iinf: BinaryIO) -> None:
        number(iinf, 4 if _version(iinf) else 2)  # The count of the boxes that follow.
        for _, entry in _children(iinf):
            item = self.items[number(entry, 4 if _version(entry) > 2 else 2)]
            number(entry, 2)  # How it is encrypted.
            item.kind = entry.read(4)

    def _read_extents(self, iloc: BinaryIO) -> None:
        version = _version(iloc)
        id_bytes = 4 if version > 1 else 2
        offset_bytes, length_bytes = divmod(number(iloc, 1), 16)
        base_bytes, index_bytes = divmod(number(iloc, 1), 16)
        for _ in range(number(iloc, id_bytes)):
            item = self.items[number(iloc, id_bytes)]
            item.is_inline = bool(version and number(iloc, 2))
            number(iloc, 2)  # Which file it lies in.
            base = number(iloc, base_bytes)
            for _ in range(number(iloc, 2)):
                number(iloc, index_bytes if version else 0)
                item.extents.append((base + number(iloc, offset_bytes), number(iloc, length_bytes)))

    def _read_properties(self, iprp: BinaryIO) -> None:
        (_, ipco), *associations = _children(iprp)
        properties = [(kind, content.read()) for kind, content in _children(ipco)]
        for _, ipma in associations:
            id_bytes = 4 if number(ipma, 1) else 2  # By the version.
            index_bytes = 2 if number(ipma, 3) & 1 else 1  # By the flags.
            for _ in range(number(ipma, 4)):
                item = self.items[number(ipma, id_bytes)]
                # An index counts from 1, and its highest bit only says whether the property is essential.
                indices = [number(ipma, index_bytes) % 2 ** (8 * index_bytes - 1) for _ in range(number(ipma, 1))]
                item.properties += [properties[index - 1] for index in indices if index]

    def _read_references(self, iref: BinaryIO) -> None:
        id_bytes = 4 if _version(iref) else 2
        for kind, links in _children(iref):
            item = self.items[number(links, id_bytes)]
            item.references[kind] = [number(links, id_bytes) for _ in range(number(links, 2))]


def _children(box: BinaryIO) -> list[tuple[bytes, BytesIO]]:
    return [(kind, BytesIO(box.read(length))) for kind, length in boxes(box)]


def _version(box: BinaryIO) -> int:
    """Read the version that many boxes start with, and pass the three bytes of flags after it."""
    return number(box, 4) >> 24
