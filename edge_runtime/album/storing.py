"""Keep the library's photos in step with the files, without losing what is known of their faces."""

import os
from dataclasses import dataclass
from sqlite3 import Row

import numpy as np

from edge_runtime.album.crops import encode
from edge_runtime.album.database import Database
from edge_runtime.album.people import ERASED
from edge_runtime.album.regions import NamedBoxes, name_faces
from edge_runtime.arrays import Floats
from edge_runtime.faces.boxes import greedy_match, iou
from edge_runtime.faces.face import Face
from edge_runtime.photo.dates import Taken, fractional_year
from edge_runtime.photo.files import MediaFile

SIDES = ("x1", "y1", "x2", "y2")
# A face is in the background if it is smaller than these shares of the photo's largest face, or of its long side.
OF_LARGEST, OF_PHOTO = 0.4, 0.02
CORRECTED = """(
    state NOT NULL OR person IN (SELECT id FROM people WHERE kept) OR faces.id IN (SELECT face FROM refusals)
)"""


@dataclass(frozen=True)
class Reading:
    file: MediaFile
    digest: bytes
    taken: Taken | None
    size: tuple[int, int] | None  # of a photo
    names: NamedBoxes
    faces: list[Face] | None  # None if the library has already analysed this content


def store(database: Database, reading: Reading, finder: str, model: str) -> None:
    """A moved photo keeps its row, a copy gets its twin's faces, and one analysed again keeps its faces' rows."""
    file, taken = reading.file, reading.taken
    row: dict[str, object] = {
        **{"path": os.fsencode(file.path), "stamp": file.stamp, "sidecars": file.sidecars, "away": 0},
        **{"digest": reading.digest, "finder": finder},
        **dict(zip(("width", "height"), reading.size or (None, None), strict=True)),
        **({"taken": taken.date, "taken_source": taken.source} if taken else {"taken": None, "taken_source": None}),
        "year": taken and fractional_year(taken.date),
    }
    with database.transaction():
        before = database.run("SELECT * FROM photos WHERE path = ?", row["path"])
        retire(database, file.path)
        twins = database.run("SELECT * FROM photos WHERE digest = ? ORDER BY path IS NOT NULL, id", reading.digest)
        twins = [twin for twin in twins if reading.faces is not None or twin["finder"] == finder]
        moved = [twin for twin in twins if not (twin["path"] and os.path.exists(twin["path"]))]
        moved.sort(key=lambda twin: [twin["id"]] != [each["id"] for each in before])
        if moved:
            database.update("photos", photo := moved[0]["id"], row)
        else:
            photo = database.insert("photos", row)
        if reading.faces is not None:
            _add_faces(database, photo, reading, model, next(iter(moved + before), None))
        elif not moved:
            _copy_faces(database, twins[0]["id"], photo)
        if reading.size:
            name_faces(database, photo, reading.size, reading.names)


def retire(database: Database, path: str, away: bool = False) -> None:
    """Hide a photo. It stays at least until `tidy`, because it may turn up elsewhere."""
    database.run("UPDATE photos SET path = NULL, away = ? WHERE path = ?", away, os.fsencode(path))


def tidy(database: Database, prune: bool = False) -> None:
    """Forget the photos that are gone. Without `prune`, keep those that went with their folder, or hold corrections."""
    with database.transaction():
        database.run(
            f"""DELETE FROM photos WHERE path IS NULL AND (
                ? OR EXISTS (SELECT 1 FROM photos AS twin WHERE twin.digest = photos.digest AND twin.path NOT NULL)
                OR NOT away AND NOT EXISTS (SELECT 1 FROM faces WHERE photo = photos.id AND {CORRECTED})
            )""",
            prune,
        )


def description(face: Face, model: str) -> dict[str, object]:
    """The columns that come from the network."""
    return {
        **dict(zip(("age_low", "age_high"), face.age_range, strict=True)),
        **{name: getattr(face, name) for name in ("quality", "age", "maleness")},
        **{name: getattr(face, name).astype("<f2").tobytes() for name in ("identity", "kinship")},
        "model": model,
    }


def _add_faces(database: Database, photo: int, reading: Reading, model: str, earlier: Row | None) -> None:
    """A face that was there in the `earlier` version of the photo takes over its row, with its corrections."""
    faces = reading.faces or []
    olds = database.run("SELECT * FROM faces WHERE photo = ?", earlier["id"]) if earlier else []
    pairs = greedy_match(_sameness(reading, olds, earlier, model), 0) if earlier and faces and olds else {}
    sizes = [max(face.box[2] - face.box[0], face.box[3] - face.box[1]) for face in faces]
    least = max(OF_LARGEST * max(sizes, default=0), OF_PHOTO * max(reading.size or [0]))
    for place, face in enumerate(faces):
        row = description(face, model) | {
            **{"photo": photo, "prominent": sizes[place] >= least, "score": face.score, "time": face.time},
            **dict(zip((*SIDES, "first_seen", "last_seen"), (*face.box, *(face.span or (None, None))), strict=True)),
            "landmarks": face.landmarks.astype("<f4").tobytes(),
        }
        old = olds[pairs[place]] if place in pairs else None
        if old and old["state"] == "forgotten":
            database.update("faces", old["id"], row | ERASED)
            continue
        if old:
            database.update("faces", old["id"], row | {"grouped": 0})
        id = old["id"] if old else database.insert("faces", row)
        if face.crop is not None:
            database.run("REPLACE INTO crops VALUES (?, ?)", id, encode(face.crop))
    for place, old in enumerate(olds):
        if old["photo"] == photo and place not in pairs.values():  # another detector misses it
            database.run(f"DELETE FROM faces WHERE id = ? AND NOT ifnull({CORRECTED}, 0)", old["id"])


def _sameness(reading: Reading, olds: list[Row], earlier: Row, model: str) -> Floats:
    """Positive for a new face and an old one that are the same. In an edited photo, the place alone is not enough."""
    boxes, merits = np.array([[old[side] for side in SIDES] for old in olds]), []
    if reading.size and earlier["width"]:
        boxes *= np.tile(np.divide(reading.size, (earlier["width"], earlier["height"])), 2)
    for face in reading.faces or []:
        for old, overlap in zip(olds, iou(np.array(face.box), boxes), strict=True):
            if face.time is not None and not (old["first_seen"] or 0) <= face.time <= (old["last_seen"] or 0):
                merits.append(0)
            elif earlier["digest"] == reading.digest:
                merits.append(overlap - 0.4)
            elif old["model"] == model and old["identity"]:
                merits.append(np.frombuffer(old["identity"], "<f2") @ face.identity + 0.3 * overlap - 0.65)
            else:
                merits.append(overlap - 0.7)
    return np.reshape(merits, (-1, len(olds)))


def _copy_faces(database: Database, source: int, photo: int) -> None:
    for face in database.run("SELECT * FROM faces WHERE photo = ?", source):
        copy = database.insert("faces", dict(face) | {"id": None, "photo": photo})
        database.run("INSERT INTO crops SELECT ?, jpeg FROM crops WHERE face = ?", copy, face["id"])
        database.run("INSERT INTO refusals SELECT NULL, ?, person FROM refusals WHERE face = ?", copy, face["id"])
