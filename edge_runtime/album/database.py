"""The library's SQLite file and its format."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_runtime.errors import LibraryError

APPLICATION_ID = int.from_bytes(b"KINL")
# A library's format is the number of these steps that it has been through. Add a step; never edit one.
MIGRATIONS = [
    [
        """CREATE TABLE photos (
            id INTEGER PRIMARY KEY,
            path BLOB UNIQUE,  -- NULL once the file is gone
            stamp TEXT NOT NULL,
            sidecars INTEGER NOT NULL,
            digest BLOB NOT NULL,
            method TEXT NOT NULL,  -- the detector and the model
            taken TEXT,
            taken_source TEXT
        )""",
        "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT)",
        """CREATE TABLE faces (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
            person INTEGER REFERENCES people,
            grouped INTEGER NOT NULL DEFAULT 0,  -- 1 once it has been given to a person, or to no one
            x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
            score REAL NOT NULL,
            quality REAL NOT NULL,
            age REAL NOT NULL, age_low REAL NOT NULL, age_high REAL NOT NULL,
            maleness REAL NOT NULL,
            time REAL, first_seen REAL, last_seen REAL,  -- seconds into a video
            model TEXT NOT NULL,  -- the id of the model that made the embeddings
            landmarks BLOB NOT NULL,  -- little-endian float32
            identity BLOB NOT NULL, kinship BLOB NOT NULL  -- little-endian float16
        )""",
        "CREATE INDEX photos_by_digest ON photos (digest)",
        "CREATE INDEX faces_by_photo ON faces (photo)",
        "CREATE INDEX faces_by_person ON faces (person)",
        "CREATE INDEX faces_to_group ON faces (model) WHERE NOT grouped",
    ]
]


class Database:
    def __init__(self, path: Path, create: bool) -> None:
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
        try:
            self._prepare()
        except LibraryError:
            self.close()
            raise

    def _prepare(self) -> None:
        if self._format() < len(MIGRATIONS):
            with self.transaction():
                for step in MIGRATIONS[self._format() :]:
                    for statement in step:
                        self.run(statement)
                self.run(f"PRAGMA application_id = {APPLICATION_ID}")
                self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")
            self.run("PRAGMA journal_mode = WAL")
        for setting in ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"):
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
        except sqlite3.DatabaseError as error:
            raise LibraryError(f"cannot use {self.path} as a library: {error}") from error
