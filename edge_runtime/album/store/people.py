"""Look up, list and add people."""

import math
import os
from collections.abc import Iterable
from sqlite3 import Row

from edge_runtime.album.names import normalise_name
from edge_runtime.album.records import Member, Person, Who, title_of
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import PersonBirth, PersonRow
from edge_runtime.album.store.sql import IN_LIST, PAGE, id_list
from edge_runtime.errors import LibraryError
from edge_runtime.faces.face import gender_of

MAX_ID_DIGITS = 17  # A longer number might not fit SQLite's integers.
SELECT_ROWS = f"SELECT {', '.join(PersonRow._fields)} FROM people"


def id_of(database: Database, person: Who) -> int:
    """Return the id of the person with this id or name. The id of someone who was merged finds their successor."""
    text = str(person)
    ids = []
    if text.strip().isdecimal() and len(text) <= MAX_ID_DIGITS:
        ids = database.column("SELECT ifnull(became, id) FROM people WHERE id = ?", int(person))
    ids = ids or called(database, text)
    if len(ids) > 1:
        raise LibraryError(f"several people are called {person}: use one of the ids {', '.join(map(str, ids))}")
    if not ids:
        raise LibraryError(f"no person {person} in this library: `kinlens people` lists them")
    return int(ids[0])


def called(database: Database, name: str) -> list[int]:
    """List everyone with this name, in any letter case. SQLite can fold the case of ASCII only."""
    wanted = normalise_name(name).casefold()
    rows = database.run("SELECT id, name FROM people WHERE name IS NOT NULL AND became IS NULL")
    return [row["id"] for row in rows if row["name"].casefold() == wanted]


def pictured(database: Database, person: Who) -> Person:
    """Return the person with this id or name, who must be in a photo."""
    found = _select(database, "id = ?", id_of(database, person))
    if not found:
        raise LibraryError(f"no photo in this library shows {person}")
    return found[0]


def listed(
    database: Database, hidden: bool = False, name_contains: str = "", limit: int | None = None, offset: int = 0
) -> list[Person]:
    """List the visible or the `hidden` people, those in the most photos first."""
    wanted = normalise_name(name_contains).casefold()
    if not wanted:
        return _select(database, "hidden = ?", hidden, limit=limit, offset=offset)
    rows = database.run("SELECT id, name FROM people WHERE name NOT NULL")
    matching = id_list(row["id"] for row in rows if wanted in row["name"].casefold())
    return _select(database, f"hidden = ? AND id {IN_LIST}", hidden, matching, limit=limit, offset=offset)


def named(database: Database, limit: int | None) -> list[Person]:
    """List the people who have a name, those in the most photos first."""
    return _select(database, "name NOT NULL", limit=limit)


def members(database: Database) -> dict[int, Member]:
    """Return everyone who can be in a family tree: they are not hidden, and are in a photo or were entered."""
    rows = database.run(
        "SELECT id, name, gender, maleness, born, ifnull(fractional_year(born), birth) AS year, cover FROM people"
        " LEFT JOIN summaries ON person = id WHERE became IS NULL AND NOT hidden AND (kept OR cover NOT NULL)"
    )
    return {
        row["id"]: Member(
            id=row["id"],
            name=row["name"],
            gender=row["gender"] or (gender_of(row["maleness"]) if row["cover"] else None),
            born=row["born"],
            birth_year=row["year"] and int(row["year"]),
            best_face=row["cover"],
        )
        for row in rows
    }


def births(database: Database, ids: Iterable[int]) -> dict[int, PersonBirth]:
    """Return the births of those of these people who have one, given or estimated."""
    found = database.records(
        PersonBirth,
        "SELECT id, birth AS year, born NOT NULL AS is_given, youngest FROM people JOIN summaries ON person = id"
        f" WHERE id {IN_LIST} AND birth",
        id_list(ids),
    )
    return {birth.id: birth for birth in found}


def row_of(database: Database, person: int) -> PersonRow:
    """Return what the user has said of the person with this id."""
    (row,) = database.records(PersonRow, f"{SELECT_ROWS} WHERE id = ?", person)
    return row


def all_rows(database: Database) -> dict[int, PersonRow]:
    """Return what the user has said of each person."""
    return {row.id: row for row in database.records(PersonRow, SELECT_ROWS)}


def corrected_rows(database: Database) -> dict[int, PersonRow]:
    """Return what the user has said of each person whom a correction has touched."""
    return {row.id: row for row in database.records(PersonRow, f"{SELECT_ROWS} WHERE kept")}


def title(database: Database, person: int) -> str:
    """Return what to call the person with this id."""
    return title_of(person, row_of(database, person).name)


def add(database: Database, name: str | None = None) -> int:
    """Add a person, and return their id. Someone who has a name is kept as they are by every later grouping."""
    return database.insert("people", {"name": name, "kept": name is not None})


def name_from_file(database: Database, person: int, name: str) -> None:
    """Give a person the name that a file has for them. This is no correction, and is not undone."""
    database.update("people", person, {"name": name, "kept": 1})


def delete(database: Database, person: int) -> None:
    """Delete a person who has no faces left, and everyone who was merged into them."""
    database.run("DELETE FROM people WHERE ? IN (id, became)", person)


def _select(
    database: Database, condition: str, *values: object, limit: int | None = None, offset: int = 0
) -> list[Person]:
    rows = database.stream(
        f"SELECT * FROM people JOIN summaries ON person = id WHERE {condition} ORDER BY photos DESC, id {PAGE}",
        *values,
        limit,
        offset,
    )
    return list(map(_person, rows))


def _person(row: Row) -> Person:
    return Person(
        id=row["id"],
        name=row["name"],
        photos=row["photos"],
        gender=row["gender"] or gender_of(row["maleness"]),
        born=row["born"],
        birth_year=row["birth"] and math.floor(row["birth"]),
        ages=(row["youngest"], row["oldest"]),
        hidden=bool(row["hidden"]),
        best_face=row["cover"],
        best_photo=os.fsdecode(row["best_photo"]),
    )
