"""Named face regions in XMP, by the schemas of the Metadata Working Group and of Microsoft.

Both measure a region in shares of the picture as it is stored, before its orientation tag turns it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from lxml import etree
from lxml.etree import _Element as Element

from edge_runtime.arrays import Floats
from edge_runtime.errors import PhotoError

PREFIXES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
}
X, RDF, MWG, AREA, SIZE, MICROSOFT = (f"{{{address}}}" for address in PREFIXES.values())
MARK = "kinlens"  # the description of the regions that we add
MOST_REGIONS = 2000


@dataclass(frozen=True, eq=False)
class Region:
    box: Floats  # x1, y1, x2, y2, from 0 to 1
    item: Element
    name_field: str

    @property
    def name(self) -> str:
        return _field(self.item, self.name_field)

    @property
    def schema(self) -> str:
        return "MWG" if self.name_field.startswith(MWG) else "Microsoft"

    @property
    def ours(self) -> bool:
        return _field(self.item, f"{MWG}Description") == MARK

    def rename(self, name: str) -> None:
        if name == self.name:
            return
        holder = next(self.item.iterfind(f"{RDF}Description"), self.item)
        if self.name_field in holder.attrib or (len(holder) == 0 and holder.attrib):
            holder.set(self.name_field, name)
        else:
            _child(holder, self.name_field).text = name

    def remove(self) -> None:
        next(self.item.iterancestors()).remove(self.item)


class Packet:
    """One XMP document. What is not touched is written back as it was."""

    def __init__(self, content: bytes = b"") -> None:
        parser = etree.XMLParser(resolve_entities=False)
        try:
            content = content.strip(b" \t\r\n\0") if content.isascii() or b"<rdf:" in content else content
            self._root = etree.fromstring(content, parser) if content else _node(None, f"{X}xmpmeta")
        except etree.XMLSyntaxError as error:
            raise PhotoError(f"not valid XMP ({error.msg})") from error
        if self._root.getroottree().docinfo.doctype or not self._root.tag.startswith((X, RDF)):  # type: ignore[union-attr]
            raise PhotoError("not valid XMP")

    def regions(self) -> Iterator[Region]:
        for item in list(self._root.iter(f"{RDF}li"))[: MOST_REGIONS * 10]:
            with suppress(ValueError):
                if item.getparent().getparent().tag == f"{MWG}RegionList":  # type: ignore[union-attr]
                    x, y, width, height = (float(_field(item, AREA + part)) for part in "xywh")
                    box, name_field = [x - width / 2, y - height / 2, x + width / 2, y + height / 2], f"{MWG}Name"
                else:
                    x, y, width, height = map(float, _field(item, f"{MICROSOFT}Rectangle").split(","))
                    box, name_field = [x, y, x + width, y + height], f"{MICROSOFT}PersonDisplayName"
                if _field(item, f"{MWG}Type").lower() in ("", "face") and np.isfinite(box).all():
                    yield Region(np.array(box), item, name_field)

    def add(self, name: str, box: Floats, size: tuple[int, int]) -> None:
        """`size` is the stored picture's width and height."""
        regions = next(self._root.iter(f"{MWG}Regions"), None)
        if regions is None:
            graph = self._root if self._root.tag == f"{RDF}RDF" else _child(self._root, f"{RDF}RDF")
            about = next((each.get(f"{RDF}about", "") for each in graph.iterfind(f"{RDF}Description")), "")
            regions = _struct(_node(graph, f"{RDF}Description", {f"{RDF}about": about}), f"{MWG}Regions")
            dimensions = {f"{SIZE}w": str(size[0]), f"{SIZE}h": str(size[1]), f"{SIZE}unit": "pixel"}
            _node(regions, f"{MWG}AppliedToDimensions", dimensions)
        listing = _child(next(regions.iterfind(f"{RDF}Description"), regions), f"{MWG}RegionList")
        item = _struct(_child(listing, RDF + ("Bag" if listing.find(f"{RDF}Seq") is None else "Seq")), f"{RDF}li")
        for field, text in {"Name": name, "Type": "Face", "Description": MARK}.items():
            _node(item, MWG + field).text = text
        shape = zip("xywh", [*(box[:2] + box[2:]) / 2, *box[2:] - box[:2]], strict=True)
        _node(
            item, f"{MWG}Area", {AREA + part: f"{share:.5f}" for part, share in shape} | {f"{AREA}unit": "normalized"}
        )

    def __bytes__(self) -> bytes:
        return bytes(etree.tostring(self._root.getroottree(), encoding="utf-8")) + b"\n"


def _field(item: Element, name: str) -> str:
    """XMP writes a field as an attribute or as an element."""
    values = ((each.text if each.tag == name else each.get(name)) for each in item.iter(etree.Element))
    return next(filter(None, values), "").strip()


def _node(parent: Element | None, tag: str, attributes: dict[str, str] | None = None) -> Element:
    if parent is None:
        return etree.Element(tag, nsmap={"x": PREFIXES["x"]})
    used = {prefix: address for prefix, address in PREFIXES.items() if address in f"{tag} {attributes}"}
    return etree.SubElement(parent, tag, attributes or {}, used)


def _struct(parent: Element, tag: str) -> Element:
    return _node(parent, tag, {f"{RDF}parseType": "Resource"})


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return _node(parent, tag) if found is None else found
