"""Keep the table `summaries`, which holds what each person's faces add up to, so that listing people is fast.

Triggers mark a person as `stale` whenever one of their faces or photos changes.
"""

from typing import NamedTuple

import numpy as np

from edge_runtime.album.store.database import Database
from edge_runtime.album.store.sql import AGE, FACES, SHOWN
from edge_runtime.faces.births import face_births, person_birth
from edge_runtime.photo.dates import fractional_year


class _SummedFace(NamedTuple):
    id: int
    path: bytes
    year: float | None
    age: float
    shown_age: float
    range_width: float
    maleness: float
    quality: float


def refresh_summaries(database: Database) -> None:
    """Sum up each stale person again. Call it inside a transaction."""
    for person in database.run("SELECT id, born FROM people WHERE stale"):
        faces = list(
            database.records(
                _SummedFace,
                f"SELECT faces.id, path, year, age, {AGE} AS shown_age, age_high - age_low AS range_width, maleness,"
                f" quality FROM {FACES} WHERE person = ? AND {SHOWN} ORDER BY faces.id",
                person["id"],
            )
        )
        database.run("DELETE FROM summaries WHERE person = ?", person["id"])
        if faces:
            database.insert("summaries", {"person": person["id"]} | _summarise(faces, person["born"]))
    database.run("UPDATE people SET stale = 0 WHERE stale")


def _summarise(faces: list[_SummedFace], born: str | None) -> dict[str, object]:
    """Weigh the faces by quality for the gender, and by certainty for the birth, which a baby's face dates best."""
    births = face_births(
        years=np.array([face.year for face in faces], float),
        ages=np.array([face.age for face in faces]),
        range_widths=np.array([face.range_width for face in faces]),
    )
    birth = person_birth(fractional_year(born) if born else None, births)
    qualities = np.array([face.quality for face in faces])
    clearest = faces[qualities.argmax()]
    shown_ages = [face.shown_age for face in faces]
    return {
        "photos": len({face.path for face in faces}),
        "maleness": float(np.average([face.maleness for face in faces], weights=qualities)),
        "birth": float(birth.year) if birth.votes else None,
        "youngest": min(shown_ages),
        "oldest": max(shown_ages),
        "cover": clearest.id,
        "best_photo": clearest.path,
    }
