"""What dates say of who is who: a photo's date minus a face's age is a birth year, which one person's faces share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge_runtime.arrays import Floats
from edge_runtime.faces.ages import age_variance

# What a group of faces knows of its birth. Without a date, `votes` is 0.
BIRTH = np.dtype(
    [
        ("year", float),
        ("precision", float),  # the sum of its faces'
        ("floor", float),  # the variance of its surest face: errors repeat, so more faces help only so far
        ("votes", float),  # the faces that agree on the year, less those that do not
        ("seen", float),  # the mean year of those faces' photos
    ]
)
Births = NDArray[np.void]

SPAN = 50  # years over which strangers' births are spread
USUAL_DOUBT = 0.05  # the share of dates that are wrong in an album that is well kept
CONFLICT = 3  # standard deviations
FEW_CONFLICTS = 12  # so few may be look-alike siblings, and do not discredit the dates
SAMPLE = 1500  # faces on which an album's dates are judged


def face_births(years: Floats, ages: Floats, ranges: Floats) -> Births:
    """`years` is NaN for a photo without a date, and `ranges` is the width of the 80% range."""
    births, variance = np.zeros(len(years), BIRTH), age_variance(ranges)
    births["year"], births["seen"] = np.nan_to_num(years - ages), np.nan_to_num(years)
    births["precision"], births["floor"], births["votes"] = 1 / variance, variance, ~np.isnan(years)
    return births


def known_birth(year: float) -> tuple[float, ...]:
    return year, 100, 0.1, 1e9, 0


def pooled(births: Births) -> tuple[float, ...]:
    """One person's birth from their faces': those that agree with the median."""
    births = np.sort(births[births["votes"] > 0], order="year")
    if not len(births):
        return 0, 1, 1, 0, 0
    agreed = births[_gap(births, births[len(births) // 2]) < CONFLICT**2]
    year = np.average(agreed["year"], weights=agreed["precision"])
    votes = max(2 * len(agreed) - len(births), 1)
    return year, agreed["precision"].sum(), agreed["floor"].min(), votes, agreed["seen"].mean()


def merged(first: np.void, second: np.void) -> tuple[float, ...]:
    """Where two disagree, one has wrong dates, and the majority stands."""
    more, less = sorted((first.item(), second.item()), key=lambda birth: (-birth[3], birth[2]))
    (year, precision, floor, votes, seen), (other, added, low, against, then) = more, less
    if not against or _gap(first, second) > CONFLICT**2:
        return year, precision, floor, max(votes - against, min(votes, 1)), seen
    year += (other - year) * added / (precision + added)
    return year, precision + added, min(floor, low), votes + against, seen + (then - seen) * against / (votes + against)


def evidence(first: Births | np.void, second: Births, doubt: float) -> Floats:
    """The log odds, from their births, that two groups are one person. Wrong dates bound it below."""
    wrong = np.maximum(*(doubt ** np.minimum((1 + each["votes"]) / 2, 2) for each in (first, second)))
    likelihood = SPAN / np.sqrt(2 * np.pi * _variance(first, second)) * np.exp(-_gap(first, second) / 2)
    odds: Floats = np.log(wrong + (1 - wrong) * likelihood) * _telling(first, second)
    return odds


def judge_dates(identities: Floats, births: Births, sure: float) -> float:
    """A face and its surest match should agree on their birth. Return how far the album's dates are to be doubted.

    A month whose photos disagree with those of several years is one in which prints were scanned: its dates are
    struck from `births`.
    """
    dated = np.flatnonzero(births["votes"])
    dated = dated[:: len(dated) // SAMPLE + 1]
    vectors, sample, months = identities[dated].astype(np.float32), births[dated], (births["seen"] * 12).astype(int)
    cosines = _telling(sample[:, None], sample) * (vectors @ vectors.T)
    pairs = np.array(np.nonzero((cosines > sure) & (cosines == cosines.max(axis=1, keepdims=True, initial=0))))
    dates, wrong = months[dated][pairs], _gap(*sample[pairs]) > CONFLICT**2
    for month in np.unique(dates[0, wrong]):
        own = dates[0] == month
        against, backing = (len(np.unique(dates[1, own & side] // 12)) for side in (wrong, ~wrong))  # years
        if len(np.unique(pairs[0, own])) >= 4 and against > max(backing / 2, 2):
            births["votes"][months == month] = 0
    believed = births["votes"][dated][pairs].all(axis=0)
    _, once = np.unique(dates[:, believed] // 12, axis=1, return_index=True)  # each pair of years counts once
    conflicts = _gap(sample[pairs[0, believed][once], None], sample) > CONFLICT**2
    by_chance = conflicts.sum() / max(len(dated), 1) + FEW_CONFLICTS
    return float(np.clip(1.5 * wrong[believed][once].sum() / by_chance - 0.15, USUAL_DOUBT, 1))


def _telling(first: Births | np.void, second: Births) -> NDArray[np.bool_]:
    """Photos of one year say nothing: that is also how scans look when they carry the date of their scanning."""
    telling: NDArray[np.bool_] = (first["votes"] * second["votes"] > 0) & (abs(first["seen"] - second["seen"]) > 0.5)
    return telling


def _variance(first: Births | np.void, second: Births | np.void) -> Floats:
    variance: Floats = (1 / first["precision"] + first["floor"] + 1 / second["precision"] + second["floor"]) / 2
    return variance


def _gap(first: Births | np.void, second: Births | np.void) -> Floats:
    """Squared, in standard deviations."""
    gap: Floats = (first["year"] - second["year"]) ** 2 / _variance(first, second)
    return gap


def before_birth(year: ArrayLike, born: ArrayLike) -> NDArray[np.bool_]:
    """Either date may be known only to the year."""
    return np.less(year, np.subtract(born, 0.55))
