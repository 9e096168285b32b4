"""Make up the faces of a family's photo collection, of any size, with no pictures behind them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edge_runtime import Face
from edge_runtime.arrays import unit
from edge_runtime.inference.manifest import ModelSpec

FACES_PER_PERSON = 50  # On average. A few people are in most photos, as in a family's.
FACES_PER_PHOTO = 2
RANK = 150  # The directions that a real embedding uses, which sets how alike strangers are.
IDENTITY_NOISE = 0.85  # Its length beside a person's unit vector. Two faces of one person then have a cosine near 0.6.
AGE_NOISE = 0.12  # The standard deviation of an estimated age, as a share of the true one.
STRANGER_SHARE = 0.2  # These faces are small, and are seen only once.
STRANGER_SIDE = 80.0  # Pixels.
SUBJECT_SIDE = 300.0
FACE_SPACING = 400  # From the left of one face to the left of the next, so that they do not overlap.
BIRTH_YEARS = (1930, 1990)
PHOTO_YEARS = (1991, 2025)  # Everyone is born by then.


class MadePhoto(NamedTuple):
    """Holds what a scan would have found in one photo."""

    faces: list[Face]
    year: float


def made_photos(face_count: int, spec: ModelSpec) -> Iterator[MadePhoto]:
    """Yield photos without end, of as many people as a collection of `face_count` faces has."""
    rng = np.random.default_rng(0)
    people = face_count // FACES_PER_PERSON
    identities = unit(rng.normal(size=(people, RANK)))
    births = rng.uniform(*BIRTH_YEARS, people)
    cumulative_shares = np.cumsum(1 / np.arange(3, people + 3))  # How often people appear follows Zipf's law.

    def face(person: int, year: float, left: float) -> Face:
        stranger = rng.random() < STRANGER_SHARE
        centre = 0 if stranger else identities[person]
        side = STRANGER_SIDE if stranger else SUBJECT_SIDE
        identity = unit(centre + IDENTITY_NOISE * unit(rng.normal(size=RANK)))
        identity = np.pad(identity, (0, spec.outputs["identity"] - RANK))
        age = (year - births[person]) * rng.normal(1, AGE_NOISE)
        return Face(
            box=(left, 0, left + side, side),
            score=0.9,
            landmarks=np.zeros((5, 2)),
            age=age,
            age_range=(0.85 * age - 1, 1.15 * age + 1),
            maleness=0.5,
            identity=identity,
            kinship=identity[: spec.outputs["kinship"]],
            quality=rng.uniform(0.3, 1),
        )

    while True:
        first, second = np.searchsorted(cumulative_shares, rng.uniform(0, cumulative_shares[-1], FACES_PER_PHOTO))
        if first != second:
            year = rng.uniform(*PHOTO_YEARS)
            yield MadePhoto([face(first, year, 0), face(second, year, FACE_SPACING)], year)
