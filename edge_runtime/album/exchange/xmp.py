"""Write a library's names into XMP sidecars."""

import os
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from edge_runtime.album.records import Exported
from edge_runtime.album.scan.regions import match_regions, name_in, relative_boxes
from edge_runtime.album.store import labels
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import SidecarFace
from edge_runtime.arrays import Floats
from edge_runtime.disk import replace_file
from edge_runtime.errors import PhotoError, file_problem
from edge_runtime.photo.files import media_file
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import turn_boxes, upright_size
from edge_runtime.photo.sidecars import xmp_names
from edge_runtime.photo.xmp import Packet, Region


def write_sidecars(database: Database, overwrite: bool) -> Exported:
    """Write beside each photo that has named people, or that once had.

    A name that was typed in another tool is kept and reported, unless `overwrite` is set.
    """
    exported = Exported()
    for stored_path, found in groupby(labels.sidecar_faces(database), key=lambda face: face.path):
        path = Path(os.fsdecode(stored_path))
        faces = list(found)
        if any(face.name for face in faces) or _existing_sidecar(path):
            try:
                _write_sidecar(database, path, faces, overwrite, exported)
            except OSError as error:
                exported.problems.append(file_problem(path, error))
    return exported


def _write_sidecar(
    database: Database, path: Path, faces: list[SidecarFace], overwrite: bool, exported: Exported
) -> None:
    """Bring one photo's sidecar up to date, and add the outcome to `exported`."""
    photo = Photo(path)
    if media_file(str(path), sidecars=0).stamp != faces[0].stamp:
        raise PhotoError(f"{path}: changed since it was analysed; run `kinlens organize` first")
    file, packet = _open_sidecar(path)
    before = bytes(packet)
    boxes = relative_boxes([face.box for face in faces], photo.size)
    stored_size = upright_size(photo.size, photo.orientation)
    regions_on = _regions_by_face(packet, boxes, photo.orientation)

    new_labels = {}
    for index, face in enumerate(faces):
        regions = regions_on[index]
        typed_elsewhere = [] if overwrite else [region for region in regions if _was_typed_elsewhere(region, face)]
        if not face.name:
            for region in regions:
                if region.ours and (region not in typed_elsewhere or face.state == "forgotten"):
                    region.remove()
        elif typed_elsewhere:
            exported.problems.append(
                f'{file}: "{face.name}" is called "{name_in(typed_elsewhere[0])}" there, by another tool;'
                " that name is kept, unless you export with --overwrite"
            )
        else:
            for region in regions:
                region.rename(face.name)
            if not any(region.schema == "MWG" for region in regions):
                packet.add(face.name, turn_boxes(boxes[index], photo.orientation, back=True), stored_size)
            if face.name != face.label:
                new_labels[face.id] = face.name

    if (after := bytes(packet)) != before:
        replace_file(file, after)
        exported.written += 1
    with database.transaction():  # Otherwise the next scan would take these names for news.
        for face_id, label in new_labels.items():
            labels.set_label(database, face_id, label)


def _existing_sidecar(photo: Path) -> Path | None:
    return next((file for file in map(photo.with_name, xmp_names(photo)) if file.exists()), None)


def _open_sidecar(photo: Path) -> tuple[Path, Packet]:
    """Return the photo's sidecar and what it holds, or else the place for a new one and an empty packet."""
    file = (_existing_sidecar(photo) or photo.with_name(xmp_names(photo)[0])).resolve()
    try:
        return file, Packet(file.read_bytes() if file.exists() else b"")
    except PhotoError as error:
        raise PhotoError(f"{file}: {error}, and left as it is") from error


def _regions_by_face(packet: Packet, boxes: Floats, orientation: int) -> dict[int, list[Region]]:
    """Return the regions over each of the relative `boxes`, by its index: at most one of each schema."""
    regions_on = defaultdict(list)
    for _, found in groupby(sorted(packet.regions(), key=lambda each: each.schema), lambda each: each.schema):
        regions = list(found)
        for face, region in match_regions(boxes, [region.box for region in regions], orientation).items():
            regions_on[face].append(regions[region])
    return regions_on


def _was_typed_elsewhere(region: Region, face: SidecarFace) -> bool:
    """Tell whether the region bears a name that the library has neither written nor taken in."""
    name = name_in(region)
    return name is not None and name.casefold() not in {(known or "").casefold() for known in (face.name, face.label)}
