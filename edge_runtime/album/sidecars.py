"""Write a library's names into XMP sidecars."""

import os
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from sqlite3 import Row

from edge_runtime.album.catalogue import Catalogue
from edge_runtime.album.exporting import Exported
from edge_runtime.album.people import FACES
from edge_runtime.album.regions import covered, name_in, shares
from edge_runtime.album.writing import replace_file
from edge_runtime.errors import PhotoError
from edge_runtime.photo.files import media_file
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import turn_boxes
from edge_runtime.photo.sidecars import xmp_names
from edge_runtime.photo.xmp import Packet, Region


def write_sidecars(library: Catalogue, overwrite: bool) -> Exported:
    """Write beside each photo that has named people, or that once had.

    A name that was typed in another tool is kept and reported, unless `overwrite` is set.
    """
    rows = library.database.run(
        "SELECT faces.id, path, x1, y1, x2, y2, label, state, stamp, iif(hidden OR state NOT NULL, NULL, name) AS name"
        f" FROM {FACES} WHERE path NOT NULL AND time IS NULL ORDER BY path, x1"
    )
    exported = Exported()
    for path, found in groupby(rows, key=lambda row: Path(os.fsdecode(row["path"]))):
        faces = list(found)
        if any(face["name"] for face in faces) or any(path.with_name(name).exists() for name in xmp_names(path)):
            try:
                _write_sidecar(library, path, faces, overwrite, exported)
            except OSError as error:
                exported.problems.append(str(error) if isinstance(error, PhotoError) else f"{path}: {error.strerror}")
    return exported


def _write_sidecar(library: Catalogue, path: Path, faces: list[Row], overwrite: bool, exported: Exported) -> None:
    """Bring one photo's sidecar up to date, and add the outcome to `exported`."""
    photo = Photo(path)
    if media_file(str(path), 0).stamp != faces[0]["stamp"]:
        raise PhotoError(f"{path}: changed since it was analysed; run `kinlens organize` first")
    file, packet = _open_sidecar(path)
    before = bytes(packet)
    boxes = shares(faces, photo.size)
    stored_size = (photo.size[1], photo.size[0]) if photo.orientation > 4 else photo.size
    regions_on = _regions_by_face(packet, faces, photo)

    labels = {}
    for place, face in enumerate(faces):
        regions = regions_on[place]
        typed_elsewhere = [] if overwrite else [region for region in regions if _was_typed_elsewhere(region, face)]
        if not face["name"]:
            for region in regions:
                if region.ours and (region not in typed_elsewhere or face["state"] == "forgotten"):
                    region.remove()
        elif typed_elsewhere:
            exported.problems.append(
                f'{file}: "{face["name"]}" is called "{name_in(typed_elsewhere[0])}" there, by another tool;'
                " that name is kept, unless you export with --overwrite"
            )
        else:
            for region in regions:
                region.rename(face["name"])
            if not any(region.schema == "MWG" for region in regions):
                packet.add(face["name"], turn_boxes(boxes[place], photo.orientation, back=True), stored_size)
            if face["name"] != face["label"]:
                labels[face["id"]] = face["name"]

    if bytes(packet) != before:
        replace_file(file, bytes(packet))
        exported.written += 1
    with library.database.transaction():  # Otherwise the next scan would take these names for news.
        for face_id, label in labels.items():
            library.database.update("faces", face_id, {"label": label})


def _open_sidecar(photo: Path) -> tuple[Path, Packet]:
    """Return the photo's sidecar and what it holds, or else the place for a new one and an empty packet."""
    options = [photo.with_name(name) for name in xmp_names(photo)]
    file = next((each for each in options if each.exists()), options[0]).resolve()
    try:
        return file, Packet(file.read_bytes() if file.exists() else b"")
    except PhotoError as error:
        raise PhotoError(f"{file}: {error}, and left as it is") from error


def _regions_by_face(packet: Packet, faces: list[Row], photo: Photo) -> dict[int, list[Region]]:
    """Return the regions that cover the face at each place in `faces`: at most one of each schema."""
    regions_on = defaultdict(list)
    for _, found in groupby(sorted(packet.regions(), key=lambda each: each.schema), lambda each: each.schema):
        regions = list(found)
        pairs = covered(shares(faces, photo.size), [region.box for region in regions], photo.orientation)
        for face, region in pairs.items():
            regions_on[face].append(regions[region])
    return regions_on


def _was_typed_elsewhere(region: Region, face: Row) -> bool:
    """Tell whether the region bears a name that the library has neither written nor taken in."""
    name = name_in(region)
    return name is not None and name.casefold() not in {(face[column] or "").casefold() for column in ("name", "label")}
