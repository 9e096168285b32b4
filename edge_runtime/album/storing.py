"""Keep the library's photos in step with the files, without losing who is in them."""

import os
from dataclasses import dataclass
from sqlite3 import Row

import numpy as np

from edge_runtime.album.database import Database
from edge_runtime.faces.detection import iou
from edge_runtime.faces.face import Face
from edge_runtime.photo.dates import Taken
from edge_runtime.photo.files import MediaFile

SAME_PLACE_IOU = 0.4


@dataclass(frozen=True)
class Reading:
    file: MediaFile
    digest: bytes
    taken: Taken | None
    faces: list[Face] | None  # None if the library has already analysed this content


def store(database: Database, reading: Reading, method: str, model: str) -> None:
    """A moved photo keeps its row, a copy gets its twin's faces, and one analysed again keeps its people."""
    file, taken = reading.file, reading.taken
    row: dict[str, object] = {
        "path": os.fsencode(file.path),
        "stamp": file.stamp,
        "sidecars": file.sidecars,
        "digest": reading.digest,
        "method": method,
        "taken": taken and taken.date,
        "taken_source": taken and taken.source,
    }
    with database.transaction():
        retire(database, file.path)
        twins = database.run(
            "SELECT id, path, method FROM photos WHERE digest = ? ORDER BY method != ?, path IS NOT NULL",
            reading.digest,
            method,
        )
        same = [twin for twin in twins if twin["method"] == method]
        if moved := next((twin for twin in same if not (twin["path"] and os.path.exists(twin["path"]))), None):
            database.run(f"UPDATE photos SET {' = ?, '.join(row)} = ? WHERE id = ?", *row.values(), moved["id"])
        elif same or reading.faces is not None:
            earlier = database.run("SELECT * FROM faces WHERE photo = ?", twins[0]["id"]) if twins else []
            faces = map(dict, earlier) if same else (_face_row(face, model, earlier) for face in reading.faces or ())
            photo = database.insert("photos", row)
            for face in faces:
                database.insert("faces", face | {"id": None, "photo": photo})


def retire(database: Database, path: str) -> None:
    """Hide a photo. Its faces stay until `tidy`, so that an edited version can join the same people."""
    database.run("UPDATE photos SET path = NULL WHERE path = ?", os.fsencode(path))


def tidy(database: Database) -> None:
    """Forget photos that are gone, unless they are all that is left of a named person, who may come back."""
    with database.transaction():
        database.run(
            """DELETE FROM photos WHERE path IS NULL AND id NOT IN (
                SELECT photo FROM faces WHERE person IN (
                    SELECT id FROM people WHERE name IS NOT NULL AND NOT EXISTS (
                        SELECT 1 FROM faces JOIN photos ON photos.id = photo
                        WHERE person = people.id AND path IS NOT NULL
                    )
                )
            )"""
        )
        database.run(
            "DELETE FROM people WHERE name IS NULL AND NOT EXISTS (SELECT 1 FROM faces WHERE person = people.id)"
        )


def _face_row(face: Face, model: str, earlier: list[Row]) -> dict[str, object]:
    return {
        "person": next((old["person"] for old in earlier if _same_place(face, old)), None),
        **dict(zip(("x1", "y1", "x2", "y2"), face.box, strict=True)),
        **dict(zip(("age_low", "age_high"), face.age_range, strict=True)),
        **dict(zip(("first_seen", "last_seen"), face.span or (None, None), strict=True)),
        **{name: getattr(face, name) for name in ("score", "quality", "age", "maleness", "time")},
        "model": model,
        "landmarks": face.landmarks.astype("<f4").tobytes(),
        "identity": face.identity.astype("<f2").tobytes(),
        "kinship": face.kinship.astype("<f2").tobytes(),
    }


def _same_place(face: Face, old: Row) -> bool:
    overlap = iou(np.array(face.box), np.array([old[side] for side in ("x1", "y1", "x2", "y2")]))
    return bool(overlap > SAME_PLACE_IOU) and (face.time is None or old["first_seen"] <= face.time <= old["last_seen"])
