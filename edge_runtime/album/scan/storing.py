"""Store what was read from one file, without losing what is known of its faces."""

import os
from dataclasses import dataclass

import numpy as np

from edge_runtime.album.scan.naming import name_faces
from edge_runtime.album.scan.regions import NamedBoxes
from edge_runtime.album.store import faces, photos
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import FaceRow, PhotoRow
from edge_runtime.album.store.sql import decode_embedding
from edge_runtime.faces.boxes import greedy_match, iou
from edge_runtime.faces.face import Face
from edge_runtime.photo.dates import Taken
from edge_runtime.photo.files import MediaFile
from edge_runtime.photo.jpeg import encode_jpeg

# A face is in the background if it is smaller than either of these shares.
MIN_SHARE_OF_LARGEST_FACE = 0.4
MIN_SHARE_OF_PHOTO = 0.02  # Of its long side.
MAX_ASPECT_RATIO = 16 / 9  # A panorama's faces are measured against a part of it that has this shape.

# When is a newly found face the one that the library had there before?
MIN_IOU_IN_SAME_CONTENT = 0.4  # Only the detector has changed, and detectors draw their boxes differently.
# In an edited photo the place alone is not enough, so the identity cosine plus a share of the IoU must be high.
EDITED_IOU_WEIGHT = 0.3
MIN_EDITED_SIMILARITY = 0.65
MIN_EDITED_IOU = 0.7  # Where the old embedding cannot be compared, the place must be nearly exact.
MIN_COSINE_IN_SAME_VIDEO = 0.45  # Another search shows a face in another frame and place, so only its identity tells.


@dataclass(frozen=True)
class Reading:
    """Holds all that a scan has read from one file."""

    file: MediaFile
    digest: bytes
    taken: Taken | None
    size: tuple[int, int] | None  # The width and height of a photo. A video has none.
    names: NamedBoxes
    faces: list[Face] | None  # It is None if the library has already analysed this content.
    damage: str | None = None  # It is set for a file of which only a part could be read.


def store_reading(database: Database, reading: Reading, detector: str, model: str) -> None:
    """Store one file in one transaction, with the ids of the detector and the model that read it.

    A moved photo keeps its row, a copy gets its twin's faces, and one that was analysed again keeps its faces' rows.
    """
    file = reading.file
    with database.transaction():
        replaced = photos.at_path(database, file.path)
        photos.mark_gone(database, file.path)
        twins = photos.with_digest(database, reading.digest)
        if reading.faces is None:
            twins = [twin for twin in twins if twin.finder == detector]
        moved = _moved_twin(twins, replaced)
        photo = photos.save(
            database, moved.id if moved else None, file, reading.digest, detector, reading.size, reading.taken
        )
        if reading.faces is None:
            if not moved:
                faces.copy_to_photo(database, twins[0].id, photo)
        elif not (moved and _is_video_of_someone_forgotten(database, reading, moved)):
            _store_faces(database, photo, reading, model, earlier=moved or replaced)
        if reading.size:
            name_faces(database, photo, reading.size, reading.names)


def _moved_twin(twins: list[PhotoRow], replaced: PhotoRow | None) -> PhotoRow | None:
    """Choose among the rows of the same content one whose file is gone. The row that had this path comes first."""
    gone = [twin for twin in twins if not (twin.path and os.path.exists(twin.path))]
    same_path = [twin for twin in gone if replaced and twin.id == replaced.id]
    return next(iter(same_path + gone), None)


def _is_video_of_someone_forgotten(database: Database, reading: Reading, photo: PhotoRow) -> bool:
    """Tell whether a video must keep the faces that it has, whatever a new search has found.

    Only a box in one frame is left of a forgotten face. In another frame they would be taken for someone new.
    """
    return reading.size is None and any(face.state == "forgotten" for face in faces.in_photo(database, photo.id))


def _store_faces(database: Database, photo: int, reading: Reading, model: str, earlier: PhotoRow | None) -> None:
    """Write a photo's faces. One that was in the `earlier` version of the photo takes over its row there."""
    found = reading.faces or []
    old_faces = faces.in_photo(database, earlier.id) if earlier else []
    matches = {}
    if earlier and found and old_faces:
        corrected = faces.corrected_in_photo(database, earlier.id)
        matches = _match_old_faces(reading, old_faces, corrected, earlier, model)
    prominent = _prominent(found, reading.size)
    for index, face in enumerate(found):
        old = old_faces[matches[index]] if index in matches else None
        id = faces.save(database, face, photo, model, prominent[index], earlier=old)
        if face.crop is not None and not (old and old.state == "forgotten"):
            faces.save_crop(database, id, encode_jpeg(face.crop))
    for index, old in enumerate(old_faces):
        if old.photo == photo and index not in matches.values():  # The present detector misses it.
            faces.delete_unless_corrected(database, old.id)


def _prominent(found: list[Face], size: tuple[int, int] | None) -> list[bool]:
    """Tell for each face of a photo whether it is in the foreground of its own page or print."""
    sizes = [max(right - left, bottom - top) for left, top, right, bottom in (face.box for face in found)]
    long_side = min(max(size), MAX_ASPECT_RATIO * min(size)) if size else 0
    parts = [(face.page, face.print_number) for face in found]
    min_sizes = {(1, 0): MIN_SHARE_OF_PHOTO * long_side}  # `size` tells nothing of other pages, or of prints.
    for part, face_size in zip(parts, sizes, strict=True):
        min_sizes[part] = max(min_sizes.get(part, 0), MIN_SHARE_OF_LARGEST_FACE * face_size)
    return [face_size >= min_sizes[part] for part, face_size in zip(parts, sizes, strict=True)]


def _match_old_faces(
    reading: Reading, old_faces: list[FaceRow], corrected: list[int], earlier: PhotoRow, model: str
) -> dict[int, int]:
    """Return the index of the old face that each new one is, for those that were there before."""
    found = reading.faces or []
    old_boxes = np.array([old.box for old in old_faces])
    if reading.size and earlier.width and earlier.height:
        old_boxes *= np.tile(np.divide(reading.size, (earlier.width, earlier.height)), 2)

    margins = np.zeros((len(found), len(old_faces)))
    for row, face in enumerate(found):
        overlaps = iou(np.array(face.box), old_boxes)
        for column, (old, overlap) in enumerate(zip(old_faces, overlaps, strict=True)):
            if _are_in_same_part(face, old):
                is_comparable = old.model == model and old.identity
                cosine = float(decode_embedding(old.identity) @ face.identity) if is_comparable else None
                margins[row, column] = _margin(face, cosine, overlap, earlier.digest == reading.digest)
    if reading.size and earlier.digest == reading.digest:
        # Where two old boxes lay on one face, the one that is shown lives on, and of those the one that was corrected.
        margins += (margins > 0) * [0 if old.state else 1 + (old.id in corrected) for old in old_faces]
    return greedy_match(margins, min_score=0)


def _are_in_same_part(face: Face, old: FaceRow) -> bool:
    """Tell whether two faces are on one page of a photo, or in a video at the same time."""
    if face.span is None:
        return face.page == (old.time or 1)
    return face.span[0] <= (old.last_seen or 0) and (old.first_seen or 0) <= face.span[1]


def _margin(face: Face, cosine: float | None, overlap: float, is_same_content: bool) -> float:
    """Return a number above 0 if a face is an old one, given their identities' `cosine` and their boxes' IoU."""
    if is_same_content:
        return cosine - MIN_COSINE_IN_SAME_VIDEO if face.span and cosine else overlap - MIN_IOU_IN_SAME_CONTENT
    if cosine is None:
        return overlap - MIN_EDITED_IOU
    return cosine + EDITED_IOU_WEIGHT * overlap - MIN_EDITED_SIMILARITY
