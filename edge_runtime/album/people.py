"""A person, as all their faces together show them."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Row

import numpy as np

from edge_runtime.album import births
from edge_runtime.album.database import Database
from edge_runtime.faces.face import Gender, gender_of
from edge_runtime.photo.dates import fractional_year

# A face's age is the network's estimate, unless both the birth and the photo's date are known.
AGE = "max(iif(born IS NULL OR year IS NULL, age, year - fractional_year(born)), 0)"
FACES = "faces JOIN photos ON photos.id = photo LEFT JOIN people ON people.id = person"
SHOWN = "path IS NOT NULL AND state IS NULL"
# The columns of a face that has been forgotten.
ERASED: dict[str, object] = {
    **{"state": "forgotten", "person": None, "placed": None, "label": None, "grouped": 1},
    **dict.fromkeys(("age", "age_low", "age_high", "maleness"), 0),
    **dict.fromkeys(("landmarks", "identity", "kinship"), b""),
}


@dataclass(frozen=True)
class Person:
    id: int
    name: str | None
    photos: int
    gender: Gender
    born: str | None  # as the user gave it
    birth_year: int | None  # unknown if it was not given and none of their photos has a date
    ages: tuple[float, float]  # the youngest and the oldest that they are seen at
    hidden: bool
    best_face: int
    best_photo: str

    @classmethod
    def of(cls, row: Row) -> "Person":
        """From their row and their summary's."""
        return cls(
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

    @property
    def title(self) -> str:
        return self.name or f"Person {self.id}"


def refresh_summaries(database: Database) -> None:
    """Of everyone whose faces have changed. Call it inside a transaction."""
    for person, born in database.run("SELECT id, born FROM people WHERE stale"):
        faces = database.run(
            f"SELECT faces.id, path, year, age, {AGE} AS shown_age, age_high - age_low AS spread, maleness, quality"
            f" FROM {FACES} WHERE person = ? AND {SHOWN} ORDER BY faces.id",
            person,
        )
        database.run("DELETE FROM summaries WHERE person = ?", person)
        if faces:
            database.insert("summaries", {"person": person} | summarise(faces, born))
    database.run("UPDATE people SET stale = 0 WHERE stale")


def summarise(faces: Sequence[Row], born: str | None) -> dict[str, object]:
    """Clear faces count for more, and so do those whose age is certain: a baby's dates a birth best."""
    ids, paths, *numbers = zip(*faces, strict=True)
    years, ages, shown, spreads, maleness, quality = np.array(numbers, float)
    birth, _, _, votes, _ = births.pooled(births.face_births(years, ages, spreads))
    return {
        "photos": len(set(paths)),
        "maleness": float(np.average(maleness, weights=quality)),
        "birth": fractional_year(born) if born else float(birth) if votes else None,
        "youngest": shown.min(),
        "oldest": shown.max(),
        "cover": ids[quality.argmax()],
        "best_photo": paths[quality.argmax()],
    }


def stale_faces(database: Database, model: str) -> list[int]:
    """Return the faces that another model described, and that have a stored picture to be described again from."""
    return database.ids("SELECT id FROM faces JOIN crops ON face = id WHERE model < ?1 OR model > ?1", model)
