"""What a library knows: its faces and people, and their names."""

import os
import unicodedata
from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Self

from platformdirs import user_data_path

from edge_runtime.album.database import Database
from edge_runtime.album.people import Person, summarise
from edge_runtime.errors import LibraryError
from edge_runtime.faces.face import Gender, gender_of

LONGEST_NAME = 200
SHOWN = "FROM faces JOIN photos ON photos.id = photo LEFT JOIN people ON people.id = person WHERE path IS NOT NULL"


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


class Library:
    """An album's faces and people, in one SQLite file. By default it lies in the user's data directory."""

    def __init__(self, path: str | PathLike[str] | None = None, create: bool = True) -> None:
        self.path = Path(path or user_data_path("kinlens", appauthor=False) / "library.db").expanduser()
        self.database = Database(self.path, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def faces(self, person: int | str | None = None) -> list[StoredFace]:
        """Everyone's faces, or those of the person with this id or name."""
        only = () if person is None else (self._find(person),)
        rows = self.database.stream(
            "SELECT faces.id, path, x1, y1, x2, y2, person, name, age, age_low, age_high, maleness, quality, taken,"
            f" taken_source, time {SHOWN} {'AND person = ?' * len(only)} ORDER BY path, first_seen, x1",
            *only,
        )
        return [
            StoredFace(id, os.fsdecode(path), (x1, y1, x2, y2), who, name, age, (low, high), gender_of(male), *rest)
            for id, path, x1, y1, x2, y2, who, name, age, low, high, male, *rest in rows
        ]

    def people(self) -> list[Person]:
        """Those in the most photos come first."""
        rows = self.database.stream(
            "SELECT person, name, path, taken, age, age_low, age_high, maleness, quality"
            f" {SHOWN} AND person IS NOT NULL ORDER BY person"
        )
        people = [summarise(list(faces)) for _, faces in groupby(rows, key=lambda row: row["person"])]
        return sorted(people, key=lambda person: -person.photos)

    def name(self, person: int | str, name: str) -> int:
        """Name the person with this id or name, and return their id."""
        name = _tidied(name)
        if not 0 < len(name) <= LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
            raise LibraryError(f"a name is 1 to {LONGEST_NAME} characters of plain text")
        with self.database.transaction():
            found = self._find(person)
            self.database.run("UPDATE people SET name = ? WHERE id = ?", name, found)
        return found

    def _find(self, person: int | str) -> int:
        people, wanted = self.database.run("SELECT id, name FROM people"), _tidied(str(person)).casefold()
        ids = [id for id, _ in people if str(id) == wanted] or [
            id for id, name in people if name and name.casefold() == wanted
        ]
        if len(ids) > 1:
            raise LibraryError(f"several people are called {person}: use one of the ids {', '.join(map(str, ids))}")
        if not ids:
            raise LibraryError(f"no person {person} in this library: `kinlens people` lists them")
        return int(ids[0])


def _tidied(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))
