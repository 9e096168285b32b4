"""Read the embeddings of one model, for grouping and for kinship. Those of two models cannot be compared."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import GroupingFace, KinshipFaces
from edge_runtime.album.store.sql import AGE, FACES, IN_LIST, SHOWN, decode_embedding, decode_landmarks, id_list
from edge_runtime.arrays import Floats
from edge_runtime.errors import LibraryError
from edge_runtime.faces.face import Face

# The plus keeps SQLite from using the index by model, which nearly every face matches, in place of that by person.
OF_MODEL = "+model = ?"


class StoredCrop(NamedTuple):
    """Holds what a model needs to describe a face again."""

    face: int
    jpeg: bytes
    landmarks: Floats  # Of shape (5, 2), in pixels of the photo.


class _KinshipRow(NamedTuple):
    person: int
    photo: int
    quality: float
    age: float
    range_width: float
    year: float | None
    kinship: bytes


def has_faces_of(database: Database, model: str) -> bool:
    """Tell whether the model with this id has described any face."""
    return database.exists("SELECT 1 FROM faces WHERE model = ?", model)


def stale_faces(database: Database, model: str) -> list[int]:
    """List the faces that another model described, and that have a crop to be described again from."""
    # Unlike `!=`, the two ranges can use the index.
    return database.column("SELECT id FROM faces JOIN crops ON face = id WHERE model < ?1 OR model > ?1", model)


def stored_crops(database: Database, faces: Iterable[int]) -> Iterator[StoredCrop]:
    """Yield the crop of each face that still has one, reading it only when it is asked for."""
    for face in faces:
        for row in database.run("SELECT landmarks, jpeg FROM faces JOIN crops ON face = id WHERE id = ?", face):
            yield StoredCrop(face, row["jpeg"], decode_landmarks(row["landmarks"]))


def for_grouping(database: Database, model: str, channels: int) -> tuple[list[GroupingFace], Floats]:
    """Return a model's faces in the order in which they were found, and their identities in shape (faces, channels)."""
    source = "FROM faces JOIN photos ON photos.id = photo WHERE model = ? AND state IS NULL ORDER BY faces.id"
    faces = list(
        database.records(
            GroupingFace,
            "SELECT faces.id, person, grouped, quality, age, age_high - age_low AS range_width, prominent, photo,"
            f" hex(substr(digest, 1, 8)) AS content, taken, year, first_seen, last_seen {source}",
            model,
        )
    )
    # A second query streams the embeddings into one array, so that they are never in memory twice.
    identities = np.empty((len(faces), channels), np.float16)
    for index, row in enumerate(database.stream(f"SELECT identity {source}", model)):
        identities[index] = decode_embedding(row["identity"])
    return faces, identities


def for_kinship(database: Database, model: str, people: Iterable[int]) -> tuple[list[int], KinshipFaces]:
    """Return the ids of those people who have faces, in order, and their faces, whose owners index those ids."""
    rows = list(
        database.records(
            _KinshipRow,
            "SELECT person, photo, quality, age, age_high - age_low AS range_width, year, kinship FROM faces"
            f" JOIN photos ON photos.id = photo WHERE person {IN_LIST} AND {SHOWN} AND {OF_MODEL} ORDER BY person",
            id_list(people),
            model,
        )
    )
    if not rows:
        raise LibraryError("these faces were described by an older model: run `kinlens organize` first")
    ids, owners = np.unique([row.person for row in rows], return_inverse=True)
    return ids.tolist(), KinshipFaces(
        owners=owners,
        photos=np.array([row.photo for row in rows]),
        vectors=decode_embedding(b"".join(row.kinship for row in rows)).reshape(len(rows), -1),
        qualities=np.array([row.quality for row in rows], float),
        ages=np.array([row.age for row in rows], float),
        range_widths=np.array([row.range_width for row in rows], float),
        years=np.array([row.year for row in rows], float),
    )


def clearest_faces(database: Database, model: str, person: int, limit: int) -> list[Face]:
    """Return a person's clearest faces for a comparison, with the birth and the gender that the user gave.

    They have no box and no landmarks.
    """
    rows = database.run(
        f"SELECT {AGE} AS shown_age, age_low, age_high, ifnull(gender = 'male', maleness) AS shown_maleness,"
        f" identity, kinship, quality, photo, taken FROM {FACES} WHERE person = ? AND {SHOWN} AND {OF_MODEL}"
        " ORDER BY quality DESC LIMIT ?",
        person,
        model,
        limit,
    )
    return [
        Face(
            box=(0, 0, 0, 0),
            score=1,
            landmarks=np.zeros((5, 2)),
            age=row["shown_age"],
            age_range=(row["age_low"], row["age_high"]),
            maleness=row["shown_maleness"],
            identity=decode_embedding(row["identity"]).astype(float),
            kinship=decode_embedding(row["kinship"]).astype(float),
            quality=row["quality"],
            picture=row["photo"],
            taken=row["taken"],
        )
        for row in rows
    ]
