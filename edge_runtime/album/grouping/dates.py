"""Weigh what birth years say of who is who, and how far an album's dates can be trusted."""

import numpy as np

from edge_runtime.arrays import Floats, Indices, Mask
from edge_runtime.faces.births import Births, gap_variance, in_conflict, squared_z_score

STRANGERS_SPAN = 50  # The years over which strangers' births are taken to be spread.
USUAL_WRONG_SHARE = 0.05  # The share of dates that are wrong in an album that is well kept.
MAX_INDEPENDENT_DATES = 2  # Wrong dates come in batches, so a group's count as no more than this many.
MIN_YEARS_APART = 0.5  # Photos that are closer in time may be scans that carry the date of their scanning.
SAMPLE_SIZE = 1500  # The faces on which an album's dates are judged. It bounds the square matrix of their cosines.

# A month is taken for one in which prints were scanned if it has this many faces with a match, and they conflict with
# more years than this.
MIN_SCAN_FACES = 4
MAX_INNOCENT_YEARS = 2
PRIOR_CONFLICTS = 12  # So few conflicts may be look-alike siblings, and do not discredit the dates.
# The share of wrong dates is this line through the conflicts seen, over those that shuffled dates would give.
WRONG_SHARE_SLOPE = 1.5
WRONG_SHARE_OFFSET = 0.15


def birth_log_odds(first: Births, second: Births, wrong_share: float) -> Floats:
    """Return the log odds, from their births, that each pair of groups is one person.

    `wrong_share` of the dates are wrong, which limits how much a conflict can count against a pair.
    """
    chance_wrong = np.maximum(_chance_wrong(first, wrong_share), _chance_wrong(second, wrong_share))
    # This is the normal density of the gap for one person, over its uniform density for two strangers.
    ratio = (
        STRANGERS_SPAN / np.sqrt(2 * np.pi * gap_variance(first, second)) * np.exp(-squared_z_score(first, second) / 2)
    )
    log_odds: Floats = np.log(chance_wrong + (1 - chance_wrong) * ratio) * _is_informative(first, second)
    return log_odds


def judge_dates(identities: Floats, births: Births, sure_cosine: float) -> float:
    """Estimate the share of an album's dates that are wrong, and strike the dates of scans from `births`.

    A face and its surest match, above `sure_cosine`, should agree on their birth. `identities` has shape
    (faces, channels). A date is struck by setting its `votes` to 0, in place.
    """
    dated = np.flatnonzero(births["votes"])
    sampled = dated[:: len(dated) // SAMPLE_SIZE + 1]
    sample = births[sampled]
    faces, matches = _surest_matches(identities[sampled].astype(np.float32), sample, sure_cosine)
    conflicts = in_conflict(sample[faces], sample[matches])
    months = (births["photo_year"] * 12).astype(int)
    face_months = months[sampled[faces]]
    match_years = months[sampled[matches]] // 12
    for month in _scanning_months(faces, face_months, match_years, conflicts):
        births["votes"][months == month] = 0

    believed = np.flatnonzero((births["votes"][sampled[faces]] > 0) & (births["votes"][sampled[matches]] > 0))
    # Each pair of years counts once, so that one misdated event does not discredit the album.
    _, firsts = np.unique(np.array([face_months // 12, match_years])[:, believed], axis=1, return_index=True)
    counted = believed[firsts]
    by_chance = in_conflict(sample[faces[counted], None], sample).sum() / max(len(sampled), 1) + PRIOR_CONFLICTS
    wrong_share = WRONG_SHARE_SLOPE * conflicts[counted].sum() / by_chance - WRONG_SHARE_OFFSET
    return float(np.clip(wrong_share, USUAL_WRONG_SHARE, 1))


def _surest_matches(identities: Floats, births: Births, sure_cosine: float) -> tuple[Indices, Indices]:
    """Return the indices of the faces that have a sure match from another time, and those of their matches."""
    cosines = _is_informative(births[:, None], births) * (identities @ identities.T)
    faces, matches = np.nonzero((cosines > sure_cosine) & (cosines == cosines.max(axis=1, keepdims=True, initial=0)))
    return faces, matches


def _scanning_months(faces: Indices, face_months: Indices, match_years: Indices, conflicts: Mask) -> list[int]:
    """List the months whose photos disagree with those of several years. Each array has a value for each match."""
    months = []
    for month in np.unique(face_months[conflicts]).tolist():
        in_month = face_months == month
        years_against = len(np.unique(match_years[in_month & conflicts]))
        years_for = len(np.unique(match_years[in_month & ~conflicts]))
        if len(np.unique(faces[in_month])) >= MIN_SCAN_FACES and years_against > max(years_for / 2, MAX_INNOCENT_YEARS):
            months.append(month)
    return months


def _chance_wrong(births: Births, wrong_share: float) -> Floats:
    """Return the chance that each estimate rests on wrong dates, which falls as more faces agree."""
    chance: Floats = wrong_share ** np.minimum((1 + births["votes"]) / 2, MAX_INDEPENDENT_DATES)
    return chance


def _is_informative(first: Births, second: Births) -> Mask:
    """Tell whether both have dates, and from different times."""
    both_dated = first["votes"] * second["votes"] > 0
    informative: Mask = both_dated & (abs(first["photo_year"] - second["photo_year"]) > MIN_YEARS_APART)
    return informative
