"""List the faces that are shown to the user."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from edge_runtime.album.records import FaceSource, StoredFace, TimelineFace
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.sql import AGE, FACES, PAGE, PAGE_NUMBER, SECONDS, SHOWN, decode_landmarks
from edge_runtime.faces.face import Gender, gender_of

# This is faster than `FACES`, where no person is needed.
FACES_IN_PHOTOS = "faces JOIN photos ON photos.id = photo"


class _ListedFace(NamedTuple):
    id: int
    path: bytes
    x1: float
    y1: float
    x2: float
    y2: float
    person: int | None
    name: str | None
    shown_age: float
    age: float
    age_low: float
    age_high: float
    maleness: float
    gender: Gender | None
    quality: float
    taken: str | None
    taken_source: str | None
    time: float | None
    page: int


def visible(database: Database) -> list[StoredFace]:
    """List the faces of everyone who is not hidden, and those of no one."""
    return _select(database, "hidden IS NOT 1")


def of_person(database: Database, person: int) -> list[StoredFace]:
    """List one person's faces."""
    return _select(database, "person = ?", person)


def in_photo(database: Database, photo: int) -> list[StoredFace]:
    """List the faces of one photo, from left to right."""
    return _select(database, "photo = ?", photo)


def by_id(database: Database, face: int) -> StoredFace | None:
    """Return one face, if it is shown."""
    return next(iter(_select(database, "faces.id = ?", face)), None)


def clearest_still(database: Database, person: int) -> StoredFace | None:
    """Return a person's clearest face that is not in a video."""
    stills = _select(database, f"person = ? AND {SECONDS} IS NULL", person, order="quality DESC", limit=1)
    return next(iter(stills), None)


def in_company(
    database: Database,
    person: int,
    others: Sequence[int],
    min_age: float,
    below_age: float,
    limit: int | None,
    offset: int,
) -> list[StoredFace]:
    """List, by date, a person's faces between two ages, in the photos that also show all the `others`."""
    company = " AND photo IN (SELECT photo FROM faces WHERE person = ?)" * len(others)
    return _select(
        database,
        f"person = ? AND {AGE} >= ? AND {AGE} < ? {company}",
        person,
        min_age,
        below_age,
        *others,
        order="taken IS NULL, taken, age, path",
        limit=limit,
        offset=offset,
    )


def timeline(database: Database, person: int) -> list[TimelineFace]:
    """List a person's faces by their age in whole years, and then by date."""
    return list(
        database.records(
            TimelineFace,
            f"SELECT faces.id, CAST({AGE} AS INTEGER) AS age, year FROM {FACES}"
            f" WHERE person = ? AND {SHOWN} ORDER BY 2, year",
            person,
        )
    )


def ids_by_age(database: Database, person: int) -> list[int]:
    """List a person's faces, from the youngest-looking to the oldest."""
    return database.column(f"SELECT faces.id FROM {FACES_IN_PHOTOS} WHERE person = ? AND {SHOWN} ORDER BY age", person)


def unsorted_ids(database: Database, limit: int | None, offset: int) -> list[int]:
    """List the faces that have no person, starting with the photos that were added last."""
    return database.column(
        f"SELECT faces.id FROM {FACES_IN_PHOTOS} WHERE person IS NULL AND {SHOWN} ORDER BY photo DESC {PAGE}",
        limit,
        offset,
    )


def source(database: Database, face: int) -> FaceSource | None:
    """Return where a face lies, if it is shown."""
    for row in database.run(
        f"SELECT photo, path, digest, width, height, landmarks, {PAGE_NUMBER} AS page FROM {FACES_IN_PHOTOS}"
        f" WHERE faces.id = ? AND {SHOWN}",
        face,
    ):
        return FaceSource(
            photo_id=row["photo"],
            path=os.fsdecode(row["path"]),
            digest=row["digest"],
            width=row["width"],
            height=row["height"],
            landmarks=decode_landmarks(row["landmarks"]),
            page=row["page"],
        )
    return None


def crop(database: Database, face: int) -> bytes | None:
    """Return a face's aligned crop as a JPEG. The faces of a library of format 1 have none."""
    jpeg: bytes | None = database.value("SELECT jpeg FROM crops WHERE face = ?", face)
    return jpeg


def _select(
    database: Database,
    condition: str,
    *values: object,
    order: str = "path, iif(width IS NULL, first_seen, time), x1",
    limit: int | None = None,
    offset: int = 0,
) -> list[StoredFace]:
    rows = database.records(
        _ListedFace,
        f"SELECT faces.id, path, x1, y1, x2, y2, person, name, {AGE} AS shown_age, age, age_low, age_high, maleness,"
        f" gender, quality, taken, taken_source, {SECONDS} AS time, {PAGE_NUMBER} AS page FROM {FACES}"
        f" WHERE {SHOWN} AND ({condition}) ORDER BY {order} {PAGE}",
        *values,
        limit,
        offset,
    )
    return list(map(_stored_face, rows))


def _stored_face(row: _ListedFace) -> StoredFace:
    is_estimate = row.shown_age == row.age
    # Keyword arguments would make a long listing noticeably slower.
    return StoredFace(
        row.id,
        os.fsdecode(row.path),
        (row.x1, row.y1, row.x2, row.y2),
        row.person,
        row.name,
        float(row.shown_age),
        (row.age_low, row.age_high) if is_estimate else (row.shown_age, row.shown_age),
        row.gender or gender_of(row.maleness),
        row.quality,
        row.taken,
        row.taken_source,
        row.time,
        row.page,
    )
