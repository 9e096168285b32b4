"""Make the changes of a correction, and keep what they replaced, so that the correction can be undone."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from edge_runtime.album.records import Relation
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.sql import IN_LIST, assignments, id_list
from edge_runtime.errors import LibraryError

# The columns that a correction may change. The names in a stored history go into SQL only if they are listed here.
UNDOABLE = {
    "faces": {"person", "placed", "state", "grouped"},
    "people": {"name", "kept", "hidden", "born", "gender", "became", "stale"},
    "refusals": {"person"},
    "doubts": {"first", "second"},
    "relations": {"first", "second"},
}
# The columns that refer to a person, and so must follow a merge.
PERSON_COLUMNS = {
    "faces": ["person"],
    "refusals": ["person"],
    "doubts": ["first", "second"],
    "relations": ["first", "second"],
}


class Change(NamedTuple):
    """Records what one row held before a correction."""

    table: str
    id: int
    before: dict[str, object] | None  # It is None if the correction added the row.


class Edit:
    """Collects the changes of one correction, as it makes them. Use it inside a transaction."""

    def __init__(self, database: Database) -> None:
        self.title = ""  # What `undo` will say that it took back.
        self._database = database
        self._changes: list[Change] = []

    def keep_people(self, people: Iterable[int], **columns: object) -> None:
        """Mark people as corrected, so that no later grouping splits or absorbs them, and set these columns."""
        self._update("people", f"id {IN_LIST}", [id_list(people)], {"kept": 1} | columns)

    def set_details(self, person: int, **details: str | None) -> None:
        """Set any of a person's `name`, `born` and `gender`, and have their summary made again."""
        self.keep_people([person], stale=1, **details)

    def update_faces(self, faces: Iterable[int], **columns: object) -> None:
        """Set these columns of some faces."""
        self._update("faces", f"id {IN_LIST}", [id_list(faces)], columns)

    def redirect_people(self, absorbed: Iterable[int], successor: int) -> None:
        """Make all that refers to the `absorbed` people refer to their successor."""
        ids = id_list(absorbed)
        self._update("people", f"id {IN_LIST} OR became {IN_LIST}", [ids, ids], {"became": successor})
        for table, columns in PERSON_COLUMNS.items():
            for column in columns:
                self._update(table, f"{column} {IN_LIST}", [ids], {column: successor})

    def refuse(self, face: int, person: int) -> None:
        """Record that a face is not a person."""
        self._insert("refusals", {"face": face, "person": person})

    def relate(self, relation: Relation) -> None:
        """Record a relation, which replaces whatever was said of the pair before."""
        self._insert("relations", relation._asdict())

    def save(self) -> None:
        """Add the correction to the history."""
        self._database.insert("history", {"title": self.title, "changes": json.dumps(self._changes)})

    def _update(self, table: str, condition: str, values: list[object], columns: dict[str, object]) -> None:
        for row in self._database.run(f"SELECT id, {', '.join(columns)} FROM {table} WHERE {condition}", *values):
            self._changes.append(Change(table, row["id"], {column: row[column] for column in columns}))
        self._database.run(f"UPDATE {table} SET {assignments(columns)} WHERE {condition}", *columns.values(), *values)

    def _insert(self, table: str, row: dict[str, object]) -> None:
        self._changes.append(Change(table, self._database.insert(table, row), None))


def last_title(database: Database) -> str | None:
    """Return the title of the correction that `undo_last` would take back."""
    title: str | None = database.value("SELECT title FROM history ORDER BY id DESC LIMIT 1")
    return title


def undo_last(database: Database) -> str:
    """Put back what the last correction changed, and return its title. Call it inside a transaction."""
    rows = database.run("SELECT id, title, changes FROM history ORDER BY id DESC LIMIT 1")
    if not rows:
        raise LibraryError("there is no correction to undo")
    (last,) = rows
    for change in map(Change._make, reversed(json.loads(last["changes"]))):
        undoable = UNDOABLE[change.table]
        if change.before is None:
            database.run(f"DELETE FROM {change.table} WHERE id = ?", change.id)
        elif change.before.keys() <= undoable:
            database.update(change.table, change.id, change.before)
            if change.table == "people":
                database.update("people", change.id, {"stale": 1})
    database.run("DELETE FROM history WHERE id = ?", last["id"])
    return str(last["title"])


def clear(database: Database) -> None:
    """Drop the whole history, after which nothing can be undone."""
    database.run("DELETE FROM history")


def revision(database: Database) -> tuple[object, ...]:
    """Return a value that changes with each correction and scan, and is cheap to read."""
    (row,) = database.run(
        "SELECT (SELECT total(id) FROM history), (SELECT changes FROM history ORDER BY id DESC LIMIT 1),"
        " (SELECT total(time + done) FROM folders), count(*), total(photos) FROM summaries"
    )
    return tuple(row)
