"""A person, as all their faces together show them."""

import math
import os
from dataclasses import dataclass
from itertools import accumulate
from sqlite3 import Row

from edge_runtime.faces.face import Gender, gender_of
from edge_runtime.photo.dates import fractional_year


@dataclass(frozen=True)
class Person:
    id: int
    name: str | None
    photos: int
    gender: Gender
    birth_year: int | None  # unknown if none of their photos has a date
    ages: tuple[float, float]  # the youngest and the oldest that they are seen at
    best_photo: str


def summarise(faces: list[Row]) -> Person:
    """Clear faces count for more, and so do those whose age is certain: a baby's dates a birth best."""
    births = [
        (fractional_year(face["taken"]) - face["age"], face["quality"] / (face["age_high"] - face["age_low"] + 2) ** 2)
        for face in faces
        if face["taken"]
    ]
    ages = [face["age"] for face in faces]
    return Person(
        id=faces[0]["person"],
        name=faces[0]["name"],
        photos=len({face["path"] for face in faces}),
        gender=gender_of(sum(face["maleness"] * face["quality"] for face in faces) / sum(f["quality"] for f in faces)),
        birth_year=math.floor(_weighted_median(births)) if births else None,
        ages=(min(ages), max(ages)),
        best_photo=os.fsdecode(max(faces, key=lambda face: face["quality"])["path"]),
    )


def _weighted_median(pairs: list[tuple[float, float]]) -> float:
    values, weights = zip(*sorted(pairs), strict=True)
    totals = list(accumulate(weights))
    return float(next(value for value, total in zip(values, totals, strict=True) if total >= totals[-1] / 2))
