"""Write the tables `faces` and `crops`, and read the rows that such changes depend on."""

from collections.abc import Iterable

from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import FaceRow
from edge_runtime.album.store.sql import CORRECTED, EMBEDDING_DTYPE, IN_LIST, LANDMARK_DTYPE, assignments, id_list
from edge_runtime.faces.face import Face

MAX_PRINTS_A_PAGE = 100  # More than can be found, since each takes up 2% of its page.
# A forgotten face keeps only its place in the photo, so that no scan finds it again.
ERASED: dict[str, object] = {
    "state": "forgotten",
    "person": None,
    "placed": None,
    "label": None,
    "grouped": 1,
    "age": 0,
    "age_low": 0,
    "age_high": 0,
    "maleness": 0,
    "landmarks": b"",
    "identity": b"",
    "kinship": b"",
}


def in_photo(database: Database, photo: int) -> list[FaceRow]:
    """List the faces of a photo, also those that are rejected or forgotten."""
    return list(database.records(FaceRow, f"SELECT {', '.join(FaceRow._fields)} FROM faces WHERE photo = ?", photo))


def corrected_in_photo(database: Database, photo: int) -> list[int]:
    """List the faces of a photo that the user has said something of."""
    return database.column(f"SELECT id FROM faces WHERE photo = ? AND {CORRECTED}", photo)


def ids_of_person(database: Database, person: int) -> list[int]:
    """List all of a person's faces, also those whose file is gone."""
    return database.column("SELECT id FROM faces WHERE person = ?", person)


def correctable(database: Database, faces: Iterable[int]) -> set[int]:
    """Return those of these ids that are faces, and not forgotten."""
    return set(database.column(f"SELECT id FROM faces WHERE id {IN_LIST} AND state IS NOT 'forgotten'", id_list(faces)))


def with_copies(database: Database, faces: Iterable[int]) -> list[int]:
    """List these faces, and the same faces in every copy of their photos."""
    return database.column(
        "SELECT DISTINCT copy.id FROM faces JOIN photos ON photos.id = faces.photo"
        " JOIN photos AS twin USING (digest) JOIN faces AS copy ON copy.photo = twin.id"
        f" WHERE faces.id {IN_LIST} AND (copy.x1, copy.y1) = (faces.x1, faces.y1) AND copy.time IS faces.time",
        id_list(faces),
    )


def owners(database: Database, faces: Iterable[int]) -> dict[int, int]:
    """Return the person of each of these faces that has one."""
    rows = database.run(f"SELECT id, person FROM faces WHERE id {IN_LIST} AND +person NOT NULL", id_list(faces))
    return {row["id"]: row["person"] for row in rows}


def save(database: Database, face: Face, photo: int, model: str, prominent: bool, earlier: FaceRow | None) -> int:
    """Write a face that `model` described, and return its id.

    It takes over the row of the `earlier` face, if it has one, and with that row its person and its corrections.
    """
    x1, y1, x2, y2 = face.box
    first_seen, last_seen = face.span or (_moment(face), _moment(face))
    row = _description(face, model) | {
        "photo": photo,
        "prominent": prominent,
        "score": face.score,
        "x1": x1,
        "y1": y1,
        "x2": x2,
        "y2": y2,
        "time": face.page if face.page > 1 else face.time,
        "first_seen": first_seen,
        "last_seen": last_seen,
        "landmarks": face.landmarks.astype(LANDMARK_DTYPE).tobytes(),
    }
    if earlier is None:
        return database.insert("faces", row)
    database.update("faces", earlier.id, row | (ERASED if earlier.state == "forgotten" else {"grouped": 0}))
    return earlier.id


def save_crop(database: Database, face: int, jpeg: bytes) -> None:
    """Keep a face's aligned crop: to show it at once, and for a later model to describe."""
    database.run("REPLACE INTO crops (face, jpeg) VALUES (?, ?)", face, jpeg)


def redescribe(database: Database, id: int, face: Face, model: str) -> None:
    """Replace what the network said of a stored face, unless it has been forgotten or deleted meanwhile."""
    with database.transaction():
        if database.exists("SELECT 1 FROM crops WHERE face = ?", id):
            database.update("faces", id, _description(face, model) | {"grouped": 0})


def copy_to_photo(database: Database, source: int, photo: int) -> None:
    """Give a photo the faces of its twin `source`, with their crops and corrections."""
    for face in database.run("SELECT * FROM faces WHERE photo = ?", source):
        copy = database.insert("faces", dict(face) | {"id": None, "photo": photo})
        database.run("INSERT INTO crops (face, jpeg) SELECT ?, jpeg FROM crops WHERE face = ?", copy, face["id"])
        database.run(
            "INSERT INTO refusals (face, person) SELECT ?, person FROM refusals WHERE face = ?", copy, face["id"]
        )


def delete_unless_corrected(database: Database, face: int) -> None:
    """Delete a face, unless the user has said something of it."""
    # No trigger sees a deletion, so the person's summary is marked here, and first in case the process is stopped.
    database.run("UPDATE people SET stale = 1 WHERE id = (SELECT person FROM faces WHERE id = ?)", face)
    database.run(f"DELETE FROM faces WHERE id = ? AND NOT ifnull({CORRECTED}, 0)", face)


def erase(database: Database, faces: Iterable[int]) -> None:
    """Remove all that could identify these faces."""
    ids = id_list(faces)
    for table in ("crops", "refusals"):
        database.run(f"DELETE FROM {table} WHERE face {IN_LIST}", ids)
    database.run(f"UPDATE faces SET {assignments(ERASED)} WHERE id {IN_LIST}", *ERASED.values(), ids)


def _moment(face: Face) -> int | None:
    """Return a number for the page and the print that a face is on, or None for a plain photo.

    Grouping then takes them for moments of a video, so that one person may be on several.
    """
    return (face.page - 1) * MAX_PRINTS_A_PAGE + face.print_number or None


def _description(face: Face, model: str) -> dict[str, object]:
    """Return the columns that come from the network."""
    age_low, age_high = face.age_range
    return {
        "model": model,
        "quality": face.quality,
        "age": face.age,
        "age_low": age_low,
        "age_high": age_high,
        "maleness": face.maleness,
        "identity": face.identity.astype(EMBEDDING_DTYPE).tobytes(),
        "kinship": face.kinship.astype(EMBEDDING_DTYPE).tobytes(),
    }
