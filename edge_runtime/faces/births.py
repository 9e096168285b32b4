"""Estimate birth years. A photo's date minus a face's age is a birth year, which all of one person's faces share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge_runtime.arrays import Floats, Mask
from edge_runtime.faces.ages import age_variance

CONFLICT_DEVIATIONS = 3  # Two estimates that are further apart than this many standard deviations disagree.
DATE_SLACK = 0.55  # Years. A date that is known only to the year stands for its middle.


class Birth(NamedTuple):
    """Estimates the birth of one face, or of a group of faces."""

    year: float
    precision: float  # The sum of 1 / variance over its faces.
    min_variance: float  # That of its surest face. Errors repeat, so more faces help only so far.
    votes: float  # The faces that agree on the year, less those that do not. It is 0 without a date.
    photo_year: float  # The mean date of those faces' photos, or 0.


BIRTH_DTYPE = np.dtype([(name, float) for name in Birth._fields])
Births = NDArray[np.void]  # A structured array with the fields of `Birth`.
UNKNOWN_BIRTH = Birth(year=0, precision=1, min_variance=1, votes=0, photo_year=0)


def face_births(years: Floats, ages: Floats, range_widths: Floats) -> Births:
    """Estimate a birth from each face.

    Each array has shape (faces,), in years: the photo's date or NaN, the age, and the width of the age's 80% range.
    """
    variance = age_variance(range_widths)
    births = np.zeros(len(years), BIRTH_DTYPE)
    births["year"] = np.nan_to_num(years - ages)
    births["precision"] = 1 / variance
    births["min_variance"] = variance
    births["votes"] = ~np.isnan(years)
    births["photo_year"] = np.nan_to_num(years)
    return births


def person_birth(known_year: float | None, births: Births) -> Birth:
    """Return the birth that the user gave, or else the one pooled from the `births` of the person's faces."""
    if known_year:
        # It is good to within months, and no number of faces outvotes it.
        return Birth(year=known_year, precision=100, min_variance=0.1, votes=1e9, photo_year=0)
    return pool_births(births)


def pool_births(births: Births) -> Birth:
    """Average the estimates that agree with their median, weighted by precision. The others have wrong dates."""
    dated = np.sort(births[births["votes"] > 0], order="year")
    if not len(dated):
        return UNKNOWN_BIRTH
    agreeing = dated[~in_conflict(dated, dated[len(dated) // 2])]
    return Birth(
        year=np.average(agreeing["year"], weights=agreeing["precision"]),
        precision=agreeing["precision"].sum(),
        min_variance=agreeing["min_variance"].min(),
        votes=max(len(agreeing) - (len(dated) - len(agreeing)), 1),
        photo_year=agreeing["photo_year"].mean(),
    )


def merge_births(first: np.void, second: np.void) -> Birth:
    """Combine the estimates of two groups. Where they disagree, one has wrong dates, and the majority stands."""
    major, minor = sorted(
        (Birth(*first.item()), Birth(*second.item())), key=lambda birth: (-birth.votes, birth.min_variance)
    )
    if not minor.votes or in_conflict(first, second):
        return major._replace(votes=max(major.votes - minor.votes, min(major.votes, 1)))
    precision = major.precision + minor.precision
    votes = major.votes + minor.votes
    return Birth(
        year=major.year + (minor.year - major.year) * minor.precision / precision,
        precision=precision,
        min_variance=min(major.min_variance, minor.min_variance),
        votes=votes,
        photo_year=major.photo_year + (minor.photo_year - major.photo_year) * minor.votes / votes,
    )


def gap_variance(first: Births | np.void, second: Births | np.void) -> Floats:
    """Return the variance of the difference between two estimates. The arguments broadcast.

    Each estimate's own is halfway between that of independent faces and that of its surest face alone.
    """
    variance: Floats = (
        1 / first["precision"] + first["min_variance"] + 1 / second["precision"] + second["min_variance"]
    ) / 2
    return variance


def squared_z_score(first: Births | np.void, second: Births | np.void) -> Floats:
    """Return the square of how many standard deviations two estimates are apart. The arguments broadcast."""
    squared: Floats = (first["year"] - second["year"]) ** 2 / gap_variance(first, second)
    return squared


def in_conflict(first: Births | np.void, second: Births | np.void) -> Mask:
    """Tell whether two estimates are too far apart to be one person's. The arguments broadcast."""
    return squared_z_score(first, second) > CONFLICT_DEVIATIONS**2


def before_birth(year: ArrayLike, born: ArrayLike) -> Mask:
    """Tell whether a photo's date is surely before a birth. Both are in years."""
    return np.less(year, np.subtract(born, DATE_SLACK))
