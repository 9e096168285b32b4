"""Write a library's names into XMP sidecars."""

import os
from itertools import groupby
from pathlib import Path
from sqlite3 import Row

from edge_runtime.album.catalogue import Catalogue
from edge_runtime.album.exporting import Exported
from edge_runtime.album.people import FACES
from edge_runtime.album.regions import covered, shares
from edge_runtime.errors import PhotoError
from edge_runtime.photo.files import media_file
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import turn_boxes
from edge_runtime.photo.sidecars import xmp_names
from edge_runtime.photo.xmp import Packet


def write_sidecars(library: Catalogue) -> Exported:
    """Beside each photo that has named people, or that once had."""
    rows = library.database.run(
        "SELECT faces.id, path, x1, y1, x2, y2, label, iif(hidden OR state NOT NULL, NULL, name) AS name, stamp"
        f" FROM {FACES} WHERE path NOT NULL AND time IS NULL ORDER BY path, x1"
    )
    exported = Exported()
    for path, found in groupby(rows, key=lambda row: Path(os.fsdecode(row["path"]))):
        faces = list(found)
        if any(face["name"] for face in faces) or any(path.with_name(name).exists() for name in xmp_names(path)):
            try:
                exported.written += _write_sidecar(library, path, faces)
            except OSError as error:
                exported.problems.append(str(error) if isinstance(error, PhotoError) else f"{path}: {error.strerror}")
    return exported


def _write_sidecar(library: Catalogue, path: Path, faces: list[Row]) -> bool:
    """A region that is there already takes the face's name. Of the others, only our own are ever removed."""
    photo, options = Photo(path), [path.with_name(name) for name in xmp_names(path)]
    if media_file(str(path), 0).stamp != faces[0]["stamp"]:
        raise PhotoError(f"{path}: changed since it was analysed; run `kinlens organize` first")
    file = next((each for each in options if each.exists()), options[0]).resolve()
    try:
        packet = Packet(file.read_bytes() if file.exists() else b"")
    except PhotoError as error:
        raise PhotoError(f"{file}: {error}, and left as it is") from error
    before, boxes, listed = bytes(packet), shares(faces, photo.size), set()
    for schema, found in groupby(sorted(packet.regions(), key=lambda each: each.schema), lambda each: each.schema):
        regions = list(found)
        for place, region in covered(boxes, [each.box for each in regions], photo.orientation).items():
            if name := faces[place]["name"]:
                regions[region].rename(name)
                listed |= {place} if schema == "MWG" else set()
            elif regions[region].ours:
                regions[region].remove()
    stored_size = (photo.size[1], photo.size[0]) if photo.orientation > 4 else photo.size
    for place, face in enumerate(faces):
        if face["name"] and place not in listed:
            packet.add(face["name"], turn_boxes(boxes[place], photo.orientation, back=True), stored_size)
    if changed := bytes(packet) != before:
        _replace(file, bytes(packet))
    with library.database.transaction():  # or the next scan would take these names for news
        for face in faces:
            if face["name"] and face["name"] != face["label"]:
                library.database.update("faces", face["id"], {"label": face["name"]})
    return changed


def _replace(file: Path, content: bytes) -> None:
    """Whole or not at all, and with the permissions that it had."""
    partial = file.with_name(f".kinlens-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if file.exists():
            partial.chmod(file.stat().st_mode)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
