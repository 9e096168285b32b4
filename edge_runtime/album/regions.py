"""Names that other tools have written on a photo's faces."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from sqlite3 import Row
from typing import TYPE_CHECKING

import numpy as np

from edge_runtime.album.database import Database
from edge_runtime.album.names import called, is_name, tidied
from edge_runtime.arrays import Floats
from edge_runtime.errors import PhotoError
from edge_runtime.faces.boxes import area, greedy_match, intersection, iou
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import turn_boxes
from edge_runtime.photo.sidecars import xmp_sidecar

if TYPE_CHECKING:
    from edge_runtime.photo.xmp import Region

NOT_NAMES = {"unknown", "unnamed", "ignored", "unconfirmed"}  # what tools call a face that they have no name for


@dataclass(frozen=True)
class NamedBoxes:
    """One list for each source, the sidecar's before the photo's own. Boxes are shares of the stored picture."""

    orientation: int = 1
    sources: list[list[tuple[str, Floats]]] = field(default_factory=list)


def read_names(photo: Photo) -> NamedBoxes:
    """Damaged XMP does not cost a photo its faces."""
    sources = []
    for content in (xmp_sidecar(photo.path), photo.xmp):
        if b"Region" in content.replace(b"\0", b""):
            from edge_runtime.photo.xmp import Packet  # few photos need the XML parser

            with suppress(PhotoError):
                named = [(name, region.box) for region in Packet(content).regions() if (name := name_in(region))]
                sources.append([(name, box) for name, box in named if is_name(name)])
    return NamedBoxes(photo.orientation, sources)


def name_in(region: "Region") -> str | None:
    """Return the name that a region gives its face, or None if it is empty or a placeholder."""
    name = tidied(region.name)
    return name if name and name.lower() not in NOT_NAMES else None


def covered(faces: Floats, regions: Sequence[Floats], orientation: int) -> dict[int, int]:
    """For each face under a region, that region. Some tools measure the upright picture: they fit far better so."""
    boxes = np.reshape(regions, (-1, 4))
    stored, upright = (_cover(faces, each) for each in (turn_boxes(boxes, orientation), boxes))
    fits = [merits.max(axis=0, initial=0).sum() for merits in (stored, upright)]
    return greedy_match(upright if fits[1] > 1.5 * fits[0] else stored, 0.08)


def shares(faces: Sequence[Row], size: tuple[int, int]) -> Floats:
    boxes = [np.divide([face[side] for side in ("x1", "y1", "x2", "y2")], size * 2) for face in faces]
    return np.reshape(boxes, (-1, 4))


def name_faces(database: Database, photo: int, size: tuple[int, int], names: NamedBoxes) -> None:
    """Give faces the names that their file has for them.

    A name counts once, so that it never undoes a later correction: it is then the face's `label`. One that the user's
    word outranks does not become the label, and that tells an export to leave it in the file.
    """
    faces = database.run("SELECT * FROM faces WHERE photo = ?", photo) if names.sources else []
    labels: dict[int, str] = {}
    for source in reversed(names.sources):
        pairs = covered(shares(faces, size), [box for _, box in source], names.orientation)
        labels |= {face: source[region][0] for face, region in pairs.items()}
    for place, label in sorted(labels.items()):
        if (face := faces[place])["label"] != label and not face["state"]:
            person = None if face["placed"] == "user" else _bearer(database, face, label)
            if person:
                placing = {"person": person, "placed": "region", "grouped": 0}
                database.update("faces", face["id"], {"label": label} | placing)
            elif face["person"] in called(database, label):
                database.update("faces", face["id"], {"label": label})


def _cover(faces: Floats, regions: Floats) -> Floats:
    """Tools draw a face tightly or with the whole head, so most of the smaller box must lie in the larger."""
    merits = [
        iou(face, regions) * (intersection(face, regions) > np.minimum(area(face), area(regions)) / 2) for face in faces
    ]
    return np.reshape(merits, (len(faces), len(regions)))


def _bearer(database: Database, face: Row, label: str) -> int | None:
    """Whom a file's name stands for. None if the user has said otherwise of this face."""
    renamed = database.ids(
        "SELECT person FROM faces WHERE label = ? AND placed IS NOT 'user' AND person NOT NULL"
        " GROUP BY person ORDER BY count(*) DESC LIMIT 1",
        label,
    )
    if bearers := called(database, label) or renamed:
        bearer = face["person"] if face["person"] in bearers else bearers[0]
        return (
            None if database.run("SELECT 1 FROM refusals WHERE (face, person) = (?, ?)", face["id"], bearer) else bearer
        )
    if face["person"] and database.run("SELECT 1 FROM people WHERE id = ? AND name IS NULL", face["person"]):
        database.update("people", face["person"], {"name": label, "kept": 1})
        return int(face["person"])
    if face["person"] and not database.run("SELECT 1 FROM faces WHERE person = ? AND label NOT NULL", face["person"]):
        return None  # the user named them here, and the file has another name for them
    return database.insert("people", {"name": label, "kept": 1})
