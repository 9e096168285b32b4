"""What a library knows: its faces and people."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from sqlite3 import Row
from typing import Self

from platformdirs import user_data_path

from edge_runtime.album.database import Database
from edge_runtime.album.names import called
from edge_runtime.album.people import AGE, FACES, SHOWN, Person, refresh_summaries
from edge_runtime.errors import LibraryError
from edge_runtime.faces.face import Gender, gender_of

Who = int | str  # a person's id or name
AMONG = "IN (SELECT value FROM json_each(?))"  # takes `listed(ids)`, of which there may be any number


@dataclass(frozen=True)
class StoredFace:
    id: int
    photo: str
    box: tuple[float, float, float, float]
    person: int | None
    name: str | None
    age: float
    age_range: tuple[float, float]
    gender: Gender
    quality: float
    taken: str | None
    taken_source: str | None
    time: float | None

    @classmethod
    def of(cls, row: Row) -> "StoredFace":
        id, path, x1, y1, x2, y2, person, name, age, estimate, low, high, maleness, gender, *rest = row
        ages = (low, high) if age == estimate else (age, age)
        box, gender = (x1, y1, x2, y2), gender or gender_of(maleness)
        return cls(id, os.fsdecode(path), box, person, name, float(age), ages, gender, *rest)


def listed(ids: Iterable[int]) -> str:
    return json.dumps(list(map(int, ids)))


class Catalogue:
    def __init__(self, path: str | PathLike[str] | None = None, create: bool = True) -> None:
        self.path = Path(path or user_data_path("kinlens", appauthor=False) / "library.db").expanduser()
        self.database = Database(self.path, create, after_migration=refresh_summaries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def faces(self, person: Who | None = None) -> list[StoredFace]:
        """The faces of everyone who is not hidden, or those of one person."""
        if person is None:
            return self.faces_where("hidden IS NOT 1")
        return self.faces_where("person = ?", self.id_of(person))

    def people(self, hidden: bool = False) -> list[Person]:
        """Those in the most photos come first. With `hidden`, the hidden people in place of the others."""
        return self.people_where("hidden = ?", hidden)

    def person(self, person: Who) -> Person:
        if not (found := self.people_where("id = ?", self.id_of(person))):
            raise LibraryError(f"no photo in this library shows {person}")
        return found[0]

    def id_of(self, person: Who) -> int:
        """The id of someone who was merged into another still finds that other."""
        ids = (
            self.database.ids("SELECT ifnull(became, id) FROM people WHERE id = ?", int(person))
            if _is_id(person)
            else []
        )
        ids = ids or called(self.database, str(person))
        if len(ids) > 1:
            raise LibraryError(f"several people are called {person}: use one of the ids {', '.join(map(str, ids))}")
        if not ids:
            raise LibraryError(f"no person {person} in this library: `kinlens people` lists them")
        return ids[0]

    def last_settings(self) -> tuple[str, str]:
        """The model and the detector of the last scan."""
        rows = self.database.run("SELECT model, detector FROM folders ORDER BY time DESC LIMIT 1")
        return tuple(rows[0]) if rows else ("default", "group")

    def faces_where(
        self, condition: str, *values: object, order: str = "path, first_seen, x1", page: tuple[int, int] = (0, -1)
    ) -> list[StoredFace]:
        rows = self.database.stream(
            f"SELECT faces.id, path, x1, y1, x2, y2, person, name, {AGE} AS years, age, age_low, age_high, maleness,"
            f" gender, quality, taken, taken_source, time FROM {FACES} WHERE {SHOWN} AND ({condition})"
            f" ORDER BY {order} LIMIT ?, ?",
            *values,
            *page,
        )
        return list(map(StoredFace.of, rows))

    def people_where(self, condition: str, *values: object, page: tuple[int, int] = (0, -1)) -> list[Person]:
        """`page` is how many to skip, and how many to give."""
        rows = self.database.stream(
            f"SELECT * FROM people JOIN summaries ON person = id WHERE {condition} ORDER BY photos DESC, id LIMIT ?, ?",
            *values,
            *page,
        )
        return list(map(Person.of, rows))


def _is_id(person: Who) -> bool:
    return str(person).strip().isdecimal() and len(str(person)) < 18
