"""Questions about two or three people, each given as one face or as several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge_runtime.arrays import Floats, sigmoid
from edge_runtime.errors import KinlensError
from edge_runtime.faces.ages import age_variance
from edge_runtime.faces.face import Face
from edge_runtime.faces.kinship import KINDS, UNDATED, Resemblance, relation_chances
from edge_runtime.photo.dates import fractional_year

Someone = Face | Sequence[Face]


@dataclass(frozen=True)
class Comparison:
    """Probabilities, calibrated against strangers of the same look, gender and age."""

    same_person: float  # Its prior is the model's `same_person_prior`.
    related: float  # Its prior is even. A likeness is a suggestion, never evidence.
    relations: dict[str, float]  # if they are related: each of the eleven ways

    @property
    def relation(self) -> str:
        return max(self.relations, key=self.relations.__getitem__)


def compare(a: Someone, b: Someone, fitted: Mapping[str, Any]) -> Comparison:
    people = _people(a, b)
    resemblance = Resemblance.between(people, fitted["same_photo_bias"])
    cosine = _mean(people[0], "identity") @ _mean(people[1], "identity")
    odds = {kind: float(resemblance.log_odds(fitted, closeness)[0, 1]) for kind, (_, _, closeness, _) in KINDS.items()}
    maleness = float(_mean(people[0], "maleness")), float(_mean(people[1], "maleness"))
    return Comparison(
        float(sigmoid(fitted["same_person_slope"] * (cosine - fitted["same_person_threshold"]))),
        float(sigmoid(odds["parent"])),
        relation_chances(*birth_gap(*people), maleness, odds),
    )


def child_of(child: Someone, father: Someone, mother: Someone, fitted: Mapping[str, Any]) -> float:
    """Each parent is evidence apart from the other, except as far as the two look alike."""
    resemblance = Resemblance.between(_people(child, father, mother), fitted["same_photo_bias"])
    return float(sigmoid(resemblance.log_odds(fitted)[0, 1:].sum() / (1 + max(resemblance.cosines[1, 2], 0))))


def birth_gap(first: Sequence[Face], second: Sequence[Face]) -> tuple[float, float]:
    """How many years before the second the first was born, and the variance of that."""
    dated = [[face for face in person if face.taken] for person in (first, second)]
    shared = {face.picture for face in first} & {face.picture for face in second} - {None}
    together = [[face for face in person if face.picture in shared] for person in (first, second)]
    people, variance = (dated, 0.0) if all(dated) else (together, 0.0) if shared else ([first, second], UNDATED**2)
    births = []
    for faces in people:
        variances = age_variance(np.array([np.ptp(face.age_range) for face in faces]))
        years = [(fractional_year(face.taken) if face.taken and people is dated else 0) - face.age for face in faces]
        births.append(np.average(years, weights=1 / variances))
        variance += float(variances.min())
    return float(births[1] - births[0]), float(variance)


def _people(*people: Someone) -> list[Sequence[Face]]:
    if not all(people):
        raise KinlensError("a comparison needs at least one face of each person")
    return [[person] if isinstance(person, Face) else person for person in people]


def _mean(faces: Sequence[Face], field: str) -> Floats:
    return np.asarray(np.average([getattr(face, field) for face in faces], 0, [face.quality for face in faces]))
