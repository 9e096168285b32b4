"""Read and write which face is whose, as grouping decides it. What the user decides goes through `history`."""

from collections.abc import Iterable

from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import Refusal
from edge_runtime.faces.births import before_birth


def has_ungrouped(database: Database, model: str) -> bool:
    """Tell whether any of a model's faces waits to be grouped."""
    return database.exists("SELECT 1 FROM faces WHERE model = ? AND NOT grouped", model)


def mark_grouped(database: Database, model: str) -> None:
    """Note that all of a model's faces have been given to a person, or to no one."""
    database.run("UPDATE faces SET grouped = 1 WHERE model = ? AND NOT grouped", model)


def release_uncorrected(database: Database, model: str) -> dict[int, int]:
    """Take apart the people whom no correction has touched. Return the person that each of their faces had."""
    uncorrected = "model = ? AND (person IS NULL OR person IN (SELECT id FROM people WHERE NOT kept))"
    rows = database.run(f"SELECT id, person FROM faces WHERE {uncorrected} AND person", model)
    database.run(f"UPDATE faces SET person = NULL, grouped = 0 WHERE {uncorrected}", model)
    return {row["id"]: row["person"] for row in rows}


def assign(database: Database, faces: Iterable[int], person: int) -> None:
    """Give faces to a person."""
    for face in faces:
        database.run("UPDATE faces SET person = ? WHERE id = ?", person, face)


def release(database: Database, faces: Iterable[int]) -> None:
    """Take faces from their person, to be grouped again."""
    for face in faces:
        database.update("faces", face, {"person": None, "grouped": 0})


def absorb(database: Database, person: int, other: int) -> None:
    """Give a person all the faces of another, whose id leads to them from now on."""
    database.run("UPDATE faces SET person = ? WHERE person = ?", person, other)
    database.run("UPDATE people SET became = ?1 WHERE id = ?2 OR became = ?2", person, other)


def faces_before_birth(database: Database, person: int) -> list[int]:
    """List the faces that grouping gave to a person who, by the user's word, was not yet born."""
    rows = database.run(
        "SELECT faces.id, year, fractional_year(born) AS birth FROM faces JOIN photos ON photos.id = photo"
        " JOIN people ON people.id = person WHERE person = ? AND born NOT NULL AND year NOT NULL AND placed IS NULL",
        person,
    )
    return [row["id"] for row in rows if before_birth(row["year"], row["birth"])]


def refusals(database: Database) -> list[Refusal]:
    """List every face that the user has said is not some person."""
    return list(database.records(Refusal, "SELECT face, person FROM refusals"))


def is_refused(database: Database, face: int, person: int) -> bool:
    """Tell whether the user has said that this face is not this person."""
    return database.exists("SELECT 1 FROM refusals WHERE face = ? AND person = ?", face, person)
