"""Read and write named face regions in XMP, by the schemas of the Metadata Working Group and of Microsoft.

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
# lxml writes a name in a namespace as "{address}name".
X = "{" + PREFIXES["x"] + "}"
RDF = "{" + PREFIXES["rdf"] + "}"
MWG = "{" + PREFIXES["mwg-rs"] + "}"
AREA = "{" + PREFIXES["stArea"] + "}"
DIMENSIONS = "{" + PREFIXES["stDim"] + "}"
MICROSOFT = "{" + PREFIXES["MPReg"] + "}"
REGION_MARK = "kinlens"  # The description of the regions that kinlens adds.
MAX_LIST_ITEMS = 20_000  # It bounds the work on a damaged packet, and leaves room for thousands of faces.


@dataclass(frozen=True, eq=False)
class Region:
    """Stands for one face region of a `Packet`. Changing it changes the packet."""

    box: Floats  # x1, y1, x2, y2, from 0 to 1.
    item: Element
    name_field: str

    @property
    def name(self) -> str:
        """Return the name on the region, which may be empty."""
        return _field(self.item, self.name_field)

    @property
    def schema(self) -> str:
        """Return "MWG" or "Microsoft"."""
        return "MWG" if self.name_field.startswith(MWG) else "Microsoft"

    @property
    def ours(self) -> bool:
        """Tell whether kinlens added the region."""
        return _field(self.item, f"{MWG}Description") == REGION_MARK

    def rename(self, name: str) -> None:
        """Set the name, as an attribute or as an element, whichever the region's writer used."""
        if name == self.name:
            return
        holder = next(self.item.iterfind(f"{RDF}Description"), self.item)
        if self.name_field in holder.attrib or (len(holder) == 0 and holder.attrib):
            holder.set(self.name_field, name)
        else:
            _child(holder, self.name_field).text = name

    def remove(self) -> None:
        """Take the region out of its packet."""
        next(self.item.iterancestors()).remove(self.item)


class Packet:
    """Holds one XMP document. `bytes(packet)` writes whatever was not touched back as it was."""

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
        """Yield the face regions of both schemas. Those whose numbers cannot be read are left out."""
        for item in list(self._root.iter(f"{RDF}li"))[:MAX_LIST_ITEMS]:
            with suppress(ValueError):
                if item.getparent().getparent().tag == f"{MWG}RegionList":  # type: ignore[union-attr]
                    x, y, width, height = (float(_field(item, AREA + part)) for part in "xywh")
                    box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
                    name_field = f"{MWG}Name"
                else:
                    x, y, width, height = map(float, _field(item, f"{MICROSOFT}Rectangle").split(","))
                    box = [x, y, x + width, y + height]
                    name_field = f"{MICROSOFT}PersonDisplayName"
                if _field(item, f"{MWG}Type").lower() in ("", "face") and np.isfinite(box).all():
                    yield Region(np.array(box), item, name_field)

    def add(self, name: str, box: Floats, size: tuple[int, int]) -> None:
        """Add an MWG region. `box` is in shares of the stored picture, whose width and height are `size`."""
        item = _struct(self._region_list(size), f"{RDF}li")
        for field, text in {"Name": name, "Type": "Face", "Description": REGION_MARK}.items():
            _node(item, MWG + field).text = text
        x, y = (box[:2] + box[2:]) / 2
        width, height = box[2:] - box[:2]
        area = {AREA + part: f"{share:.5f}" for part, share in {"x": x, "y": y, "w": width, "h": height}.items()}
        _node(item, f"{MWG}Area", area | {f"{AREA}unit": "normalized"})

    def _region_list(self, size: tuple[int, int]) -> Element:
        """Return the element that lists the MWG regions, after making whatever is missing around it."""
        regions = next(self._root.iter(f"{MWG}Regions"), None)
        if regions is None:
            graph = self._root if self._root.tag == f"{RDF}RDF" else _child(self._root, f"{RDF}RDF")
            about = next((each.get(f"{RDF}about", "") for each in graph.iterfind(f"{RDF}Description")), "")
            regions = _struct(_node(graph, f"{RDF}Description", {f"{RDF}about": about}), f"{MWG}Regions")
            dimensions = {f"{DIMENSIONS}w": str(size[0]), f"{DIMENSIONS}h": str(size[1]), f"{DIMENSIONS}unit": "pixel"}
            _node(regions, f"{MWG}AppliedToDimensions", dimensions)
        listing = _child(next(regions.iterfind(f"{RDF}Description"), regions), f"{MWG}RegionList")
        return _child(listing, RDF + ("Bag" if listing.find(f"{RDF}Seq") is None else "Seq"))

    def __bytes__(self) -> bytes:
        return bytes(etree.tostring(self._root.getroottree(), encoding="utf-8")) + b"\n"


def _field(item: Element, name: str) -> str:
    """Return the text of a field, which XMP writes as an attribute or as an element."""
    values = ((each.text if each.tag == name else each.get(name)) for each in item.iter(etree.Element))
    return next(filter(None, values), "").strip()


def _node(parent: Element | None, tag: str, attributes: dict[str, str] | None = None) -> Element:
    """Make an element, and declare the usual prefixes of the namespaces that it uses."""
    if parent is None:
        return etree.Element(tag, nsmap={"x": PREFIXES["x"]})
    used = {prefix: address for prefix, address in PREFIXES.items() if address in f"{tag} {attributes}"}
    return etree.SubElement(parent, tag, attributes or {}, used)


def _struct(parent: Element, tag: str) -> Element:
    return _node(parent, tag, {f"{RDF}parseType": "Resource"})


def _child(parent: Element, tag: str) -> Element:
    """Return the child with this tag, which is made if it is missing."""
    found = parent.find(tag)
    return _node(parent, tag) if found is None else found
