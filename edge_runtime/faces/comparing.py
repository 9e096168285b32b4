"""Answer questions about two or three people, each given as one face or as several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats, sigmoid
from edge_runtime.errors import KinlensError
from edge_runtime.faces.ages import age_variance
from edge_runtime.faces.face import Face
from edge_runtime.faces.kinship import DEGREES, UNDATED_DEVIATION, Resemblance, relation_chances
from edge_runtime.inference.calibration import Calibration
from edge_runtime.photo.dates import fractional_year

Someone = Face | Sequence[Face]


@dataclass(frozen=True)
class Comparison:
    """Holds probabilities that are calibrated against strangers of the same look, gender and age."""

    same_person: float  # Its prior is the model's `same_person_prior`.
    related: float  # Its prior is even. A likeness is a suggestion, never evidence.
    relations: dict[str, float]  # If they are related, the probability of each of the eleven ways.

    @property
    def relation(self) -> str:
        """Return the likeliest of `relations`, such as "father, daughter"."""
        return max(self.relations, key=self.relations.__getitem__)


class BirthGap(NamedTuple):
    """Estimates how many years before a second person a first one was born."""

    years: float
    variance: float


def compare(a: Someone, b: Someone, calibration: Calibration) -> Comparison:
    """Tell how likely two people are to be one, to be related, and to be related in each way."""
    first, second = _as_face_lists(a, b)
    identities = [_by_quality([face.identity for face in faces], faces) for faces in (first, second)]
    identity_margin = identities[0] @ identities[1] - calibration.same_person_threshold

    resemblance = Resemblance.between([first, second], calibration.same_photo_bias)
    log_odds = {
        name: float(resemblance.log_odds(calibration, degree.closeness)[0, 1]) for name, degree in DEGREES.items()
    }
    maleness = [float(_by_quality([face.maleness for face in faces], faces)) for faces in (first, second)]
    gap = birth_gap(first, second)
    return Comparison(
        same_person=float(sigmoid(calibration.same_person_slope * identity_margin)),
        related=float(sigmoid(log_odds["parent"])),
        relations=relation_chances(gap.years, gap.variance, maleness, log_odds),
    )


def child_of(child: Someone, father: Someone, mother: Someone, calibration: Calibration) -> float:
    """Return the probability that a child is theirs, from even odds.

    Each parent is evidence apart from the other, except as far as the two look alike.
    """
    resemblance = Resemblance.between(_as_face_lists(child, father, mother), calibration.same_photo_bias)
    to_parents = resemblance.log_odds(calibration)[0, 1:]
    between_parents = max(resemblance.cosines[1, 2], 0)
    return float(sigmoid(to_parents.sum() / (1 + between_parents)))


def birth_gap(first: Sequence[Face], second: Sequence[Face]) -> BirthGap:
    """Estimate the years between two births: from dated photos, or else from shared ones, or else from any."""
    dated = [[face for face in faces if face.taken] for faces in (first, second)]
    both_dated = all(dated)
    shared_pictures = {face.picture for face in first} & {face.picture for face in second} - {None}
    variance = 0.0
    if both_dated:
        people = dated
    elif shared_pictures:
        people = [[face for face in faces if face.picture in shared_pictures] for faces in (first, second)]
    else:
        people = [list(first), list(second)]
        variance = UNDATED_DEVIATION**2

    births = []
    for faces in people:
        variances = age_variance(np.array([np.ptp(face.age_range) for face in faces]))
        # Without dates, all the photos are taken to be from one year, and which year does not matter.
        years = [(fractional_year(face.taken) if both_dated and face.taken else 0) - face.age for face in faces]
        births.append(np.average(years, weights=1 / variances))
        variance += float(variances.min())
    return BirthGap(float(births[1] - births[0]), float(variance))


def _as_face_lists(*people: Someone) -> list[Sequence[Face]]:
    if not all(people):
        raise KinlensError("a comparison needs at least one face of each person")
    return [[person] if isinstance(person, Face) else person for person in people]


def _by_quality(values: ArrayLike, faces: Sequence[Face]) -> Floats:
    """Average one value of each face, so that clear faces count for more."""
    return np.asarray(np.average(np.asarray(values), axis=0, weights=[face.quality for face in faces]))
