"""Each correction is one transaction, stored with what it changed so that it can be undone."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from edge_runtime.album.database import Database
from edge_runtime.album.people import refresh_summaries
from edge_runtime.album.relations import check_tree
from edge_runtime.errors import LibraryError

# The columns that a correction may change.
UNDOABLE = {
    "faces": {"person", "placed", "state", "grouped"},
    "people": {"name", "kept", "hidden", "born", "gender", "became", "stale"},
    "refusals": {"person"},
    "doubts": {"first", "second"},
    "relations": {"first", "second"},
}


class Edit:
    def __init__(self, database: Database) -> None:
        self._database, self.title = database, ""
        self.changes: list[tuple[str, int, dict[str, object] | None]] = []  # a row, and what it held, if it was there

    def set(self, table: str, condition: str, *values: object, **columns: object) -> None:
        for row in self._database.run(f"SELECT id, {', '.join(columns)} FROM {table} WHERE {condition}", *values):
            self.changes.append((table, row["id"], {column: row[column] for column in columns}))
        assignments = ", ".join(f"{column} = ?" for column in columns)
        self._database.run(f"UPDATE {table} SET {assignments} WHERE {condition}", *columns.values(), *values)

    def add(self, table: str, **row: object) -> None:
        self.changes.append((table, self._database.insert(table, row), None))


@contextmanager
def editing(database: Database) -> Iterator[Edit]:
    with database.transaction():
        yield (edit := Edit(database))
        check_tree(database)
        database.insert("history", {"title": edit.title, "changes": json.dumps(edit.changes)})
        refresh_summaries(database)


def last_edit(database: Database) -> str | None:
    return next((str(title) for (title,) in database.run("SELECT title FROM history ORDER BY id DESC LIMIT 1")), None)


def undo(database: Database) -> str:
    with database.transaction():
        if not (rows := database.run("SELECT * FROM history ORDER BY id DESC LIMIT 1")):
            raise LibraryError("there is no correction to undo")
        step, title, changes = rows[0]
        for table, id, before in reversed(json.loads(changes)):
            if before is None and table in UNDOABLE:
                database.run(f"DELETE FROM {table} WHERE id = ?", id)
            elif before.keys() <= UNDOABLE[table]:
                database.update(table, id, before)
                database.run("UPDATE people SET stale = 1 WHERE id = ? AND ? = 'people'", id, table)
        database.run("DELETE FROM history WHERE id = ?", step)
        refresh_summaries(database)
    return str(title)
