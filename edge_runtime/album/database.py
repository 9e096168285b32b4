"""The library's SQLite file."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from edge_runtime.album.formats import MIGRATIONS
from edge_runtime.errors import LibraryError
from edge_runtime.photo.dates import fractional_year

APPLICATION_ID = int.from_bytes(b"KINL")


class Database:
    def __init__(self, path: Path, create: bool, after_migration: Callable[["Database"], None]) -> None:
        self.path = path
        if not path.exists():
            if not create:
                raise LibraryError(f"no library at {path}: `kinlens organize FOLDER` makes one")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(path, os.O_CREAT, 0o600))  # faces are private
            except OSError as error:
                raise LibraryError(f"cannot make a library at {path}: {error.strerror}") from error
        with self._errors():
            self._connection = sqlite3.connect(path.absolute(), timeout=60, isolation_level=None)
            self._connection.row_factory = sqlite3.Row
            self._connection.create_function("fractional_year", 1, lambda date: date and fractional_year(date))
        try:
            self._prepare(after_migration)
        except LibraryError:
            self.close()
            raise

    def _prepare(self, after_migration: Callable[["Database"], None]) -> None:
        if self._format() < len(MIGRATIONS):
            with self.transaction():
                for step in MIGRATIONS[self._format() :]:
                    for statement in step:
                        self.run(statement)
                after_migration(self)
                self.run(f"PRAGMA application_id = {APPLICATION_ID}")
                self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")
        for setting in ("journal_mode = WAL", "foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"):
            self.run(f"PRAGMA {setting}")

    def _format(self) -> int:
        ((owner, version, tables),) = self.run(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if tables and owner != APPLICATION_ID:
            raise LibraryError(f"{self.path} is not a kinlens library")
        if version > len(MIGRATIONS):
            raise LibraryError(f"{self.path} was made by a newer kinlens: upgrade to open it")
        return int(version)

    def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._errors():
            return self._connection.execute(sql, values).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[sqlite3.Row]:
        with self._errors():
            yield from self._connection.execute(sql, values)

    def insert(self, table: str, row: dict[str, object]) -> int:
        with self._errors():
            sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            return self._connection.execute(sql, tuple(row.values())).lastrowid or 0

    def update(self, table: str, id: int, row: Mapping[str, object]) -> None:
        self.run(f"UPDATE {table} SET {' = ?, '.join(row)} = ? WHERE id = ?", *row.values(), id)

    def ids(self, sql: str, *values: object) -> list[int]:
        return [row[0] for row in self.run(sql, *values)]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._errors(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OverflowError) as error:
            raise LibraryError(f"cannot use {self.path} as a library: {error}") from error
