"""The fitted numbers that turn a face model's raw outputs into ages, probabilities and decisions.

`python -m export` fits them and writes them into the manifest, under the names of these fields.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any


@dataclass(frozen=True)
class TreeWeights:
    """Weighs each piece of evidence that one person is another's parent, in log odds.

    `album.family.evidence.Evidence.for_parents` gives the evidence under the same names.
    """

    bias: float  # The score of a pair of whom nothing is known.
    resemblance: float  # The log odds, from their faces, that they are relatives.
    age_gap: float  # How well the years between their births suit a parent and a child.
    seen_together: float  # They share a photo.
    share_of_childs_photos: float  # How many of the child's photos also show the candidate.
    stranger: float  # They share neither a photo nor any company. It counts for more in a large album.
    parent_by_association: float  # The candidate's partner seems to be a parent, or they are a sibling's parent.
    partner_resemblance: float  # The child resembles the candidate's partner.


@dataclass(frozen=True)
class KinshipCalibration:
    """Turns a kinship cosine into log odds, as slope * (cosine - threshold)."""

    related_slope: float  # For one photo of each person.
    related_threshold: float
    pooled_slope: float  # For the mean of several photos of each person.
    pooled_threshold: float
    same_photo_bias: float  # What a shared light and camera add to the cosine of two faces in one photo.


@dataclass(frozen=True)
class Calibration(KinshipCalibration):
    """Holds all that is fitted for one face model. Each tuple has a value for each of `faces.ages.KNOTS`."""

    identity_norm: float  # The length of a typical face's identity embedding.
    age_below: tuple[float, ...]  # How far to stretch the age range below the estimate.
    age_above: tuple[float, ...]  # How far to stretch it above.
    gender_slope: tuple[float, ...]  # The factor on the gender logit.
    same_person_slope: float  # The log odds of one person are slope * (identity cosine - threshold).
    same_person_threshold: float
    grouping_threshold: float  # The identity cosine from which two groups of faces are one person.
    tree_weights: TreeWeights
    same_person_prior: float = 0.5  # The prior that the threshold includes. It is even if a manifest gives none.
    human_threshold: float = 0  # Below this logit of the output `human`, a crop is no human face.

    @classmethod
    def from_json(cls, numbers: Mapping[str, Any]) -> "Calibration":
        """Read a manifest's `calibration`. Raise `KeyError` or `TypeError` if a number is missing.

        Its `tree_weights` are an object of named weights, or a list in the order of the fields of `TreeWeights`.
        """
        values = {field.name: numbers[field.name] for field in fields(cls) if field.name in numbers}
        weights = values["tree_weights"]
        values["tree_weights"] = TreeWeights(**weights) if isinstance(weights, Mapping) else TreeWeights(*weights)
        for name in ("age_below", "age_above", "gender_slope"):
            values[name] = tuple(values[name])
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        """Return the `calibration` of a manifest, with every weight under its name."""
        return asdict(self)
