"""Read the names that other tools have written on a photo's faces, and match their regions to our boxes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from edge_runtime.album.names import is_name, normalise_name
from edge_runtime.arrays import Floats
from edge_runtime.errors import PhotoError
from edge_runtime.faces.boxes import greedy_match, iou, is_nested
from edge_runtime.faces.face import Box
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import turn_boxes
from edge_runtime.photo.sidecars import xmp_sidecar

if TYPE_CHECKING:
    from edge_runtime.photo.xmp import Region

PLACEHOLDERS = {"unknown", "unnamed", "ignored", "unconfirmed"}  # What tools call a face that they have no name for.
# Tools draw a face tightly or with the whole head, so the IoU may be low. But most of the smaller box must lie in the
# larger.
MIN_REGION_IOU = 0.08
MIN_NESTED_SHARE = 0.5
UPRIGHT_LEAD = 1.5  # Regions are read against the standard, as upright, only if they fit this much better so.


class NamedBox(NamedTuple):
    """Holds one named region."""

    name: str
    box: Floats  # x1, y1, x2, y2 as shares of the stored picture.


@dataclass(frozen=True)
class NamedBoxes:
    """Holds a photo's named regions: one list for each source, the sidecar's before the photo's own."""

    orientation: int = 1
    sources: list[list[NamedBox]] = field(default_factory=list)


def read_names(photo: Photo) -> NamedBoxes:
    """Read the named regions of a photo. Damaged XMP is passed over, so that it does not cost a photo its faces."""
    sources = []
    for content in (xmp_sidecar(photo.path), photo.xmp):
        if b"Region" in content.replace(b"\0", b""):  # Without its zeros, UTF-16 can be searched too.
            from edge_runtime.photo.xmp import Packet  # Few photos need the XML parser.

            with suppress(PhotoError):
                named = ((name_in(region), region.box) for region in Packet(content).regions())
                sources.append([NamedBox(name, box) for name, box in named if name and is_name(name)])
    return NamedBoxes(photo.orientation, sources)


def name_in(region: "Region") -> str | None:
    """Return the name that a region gives its face, or None if it is empty or a placeholder."""
    name = normalise_name(region.name)
    return name if name and name.lower() not in PLACEHOLDERS else None


def relative_boxes(boxes: Sequence[Box], size: tuple[int, int]) -> Floats:
    """Convert boxes in pixels to shares of a picture of this width and height, in shape (boxes, 4)."""
    shares: Floats = np.reshape(boxes, (-1, 4)) / np.tile(size, 2)
    return shares


def match_regions(faces: Floats, regions: Sequence[Floats], orientation: int) -> dict[int, int]:
    """Return the index of the region over each face that has one.

    `faces` are `relative_boxes` of the upright picture. `regions` should be of the stored picture, which has this EXIF
    `orientation`, but some tools measure the upright one.
    """
    boxes = np.reshape(regions, (-1, 4))
    as_stored = _overlaps(faces, turn_boxes(boxes, orientation))
    as_upright = _overlaps(faces, boxes)
    is_upright = _total_fit(as_upright) > UPRIGHT_LEAD * _total_fit(as_stored)
    return greedy_match(as_upright if is_upright else as_stored, MIN_REGION_IOU)


def _overlaps(faces: Floats, regions: Floats) -> Floats:
    overlaps = [iou(face, regions) * is_nested(face, regions, MIN_NESTED_SHARE) for face in faces]
    return np.reshape(overlaps, (len(faces), len(regions)))


def _total_fit(overlaps: Floats) -> float:
    return float(overlaps.max(axis=0, initial=0).sum())
