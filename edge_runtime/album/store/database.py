"""Open the library's SQLite file, bring it to the present format, and run statements on it."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from edge_runtime.album.store.migrations import MIGRATIONS
from edge_runtime.album.store.sql import assignments
from edge_runtime.errors import LibraryError
from edge_runtime.photo.dates import fractional_year

Record = TypeVar("Record", bound=NamedTuple)

APPLICATION_ID = int.from_bytes(b"KINL")  # It marks the file as ours, in SQLite's header.
BUSY_SECONDS = 60  # How long to wait for another writer. Grouping a large library is one transaction.
PRAGMAS = (
    "journal_mode = WAL",  # Pages can be read while a scan writes.
    "foreign_keys = ON",
    "synchronous = NORMAL",
    "secure_delete = ON",  # Someone who is forgotten leaves no trace in the file.
)


class Database:
    """Holds one connection, for one thread. Every failure is raised as a `LibraryError`."""

    def __init__(self, path: Path, create: bool, after_migration: Callable[["Database"], None]) -> None:
        """Open the file, or `create` it. `after_migration` runs in the transaction that upgrades an older format."""
        self.path = path
        if not path.exists():
            if not create:
                raise LibraryError(f"no library at {path}: `kinlens organize FOLDER` makes one")
            _create_private_file(path)
        with self._errors():
            self._connection = sqlite3.connect(path.absolute(), timeout=BUSY_SECONDS, isolation_level=None)
            self._connection.row_factory = sqlite3.Row
            self._connection.create_function("fractional_year", 1, lambda date: date and fractional_year(date))
        try:
            self._migrate(after_migration)
            for pragma in PRAGMAS:
                self.run(f"PRAGMA {pragma}")
        except LibraryError:
            self.close()
            raise

    def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """Run a statement, and return all its rows."""
        with self._errors():
            return self._connection.execute(sql, values).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[sqlite3.Row]:
        """Run a query, and yield its rows without holding them all."""
        with self._errors():
            yield from self._connection.execute(sql, values)

    def records(self, record: type[Record], sql: str, *values: object) -> Iterator[Record]:
        """Run a query, and yield each row as a `record`, whose fields are taken from the columns of the same names.

        The names are looked up once for the query, which keeps long listings fast.
        """
        with self._errors():
            cursor = self._connection.cursor()
            cursor.row_factory = None
            cursor.execute(sql, values)
            columns = [name for name, *_ in cursor.description]
            rows: Iterator[tuple[Any, ...]] = cursor
            if tuple(columns) != record._fields:
                rows = map(itemgetter(*map(columns.index, record._fields)), cursor)
            yield from map(partial(tuple.__new__, record), rows)  # This is `record._make`, without a Python call a row.

    def column(self, sql: str, *values: object) -> list[Any]:
        """Run a query for one column, and return its values."""
        return [value for (value,) in self.run(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        """Run a query for one value, and return it, or None if there is no row."""
        return next(iter(self.column(sql, *values)), None)

    def exists(self, sql: str, *values: object) -> bool:
        """Tell whether a query has any row."""
        return bool(self.value(f"SELECT EXISTS ({sql})", *values))

    def insert(self, table: str, row: Mapping[str, object]) -> int:
        """Add a row, and return its id."""
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        with self._errors():
            return self._connection.execute(sql, tuple(row.values())).lastrowid or 0

    def update(self, table: str, id: int, columns: Mapping[str, object]) -> None:
        """Set some columns of one row."""
        self.run(f"UPDATE {table} SET {assignments(columns)} WHERE id = ?", *columns.values(), id)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Take the write lock, and commit at the end. An exception rolls everything back."""
        with self._errors(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that neither still holds what was deleted."""
        self.run("VACUUM")
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()

    def _migrate(self, after_migration: Callable[["Database"], None]) -> None:
        if self._format() == len(MIGRATIONS):
            return
        with self.transaction():
            # The format is read again, because another process may have upgraded the file meanwhile.
            for step in MIGRATIONS[self._format() :]:
                for statement in step:
                    self.run(statement)
            after_migration(self)
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _format(self) -> int:
        """Return the file's format, which is 0 for an empty file. Refuse a file that we must not touch."""
        (header,) = self.run(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS tables"
            " FROM pragma_application_id, pragma_user_version"
        )
        if header["tables"] and header["application_id"] != APPLICATION_ID:
            raise LibraryError(f"{self.path} is not a kinlens library")
        if header["user_version"] > len(MIGRATIONS):
            raise LibraryError(f"{self.path} was made by a newer kinlens: upgrade to open it")
        return int(header["user_version"])

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OverflowError) as error:
            raise LibraryError(f"cannot use {self.path} as a library: {error}") from error


def _create_private_file(path: Path) -> None:
    """Make an empty file that only its owner can read, because faces are private."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT, 0o600))
    except OSError as error:
        raise LibraryError(f"cannot make a library at {path}: {error.strerror}") from error
