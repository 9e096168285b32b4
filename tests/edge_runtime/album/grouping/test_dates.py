import numpy as np
import pytest

from edge_runtime.album.grouping.dates import USUAL_WRONG_SHARE, birth_log_odds, judge_dates
from edge_runtime.arrays import unit
from edge_runtime.faces.births import face_births

PEOPLE, PHOTOS = 20, 12


def births_of(years, ages):
    return face_births(np.array(years, float), np.array(ages, float), np.full(len(years), 4.0))


@pytest.fixture
def album():
    """Each person is photographed every third year. Return the identities, the dates and the ages."""
    rng = np.random.default_rng(0)
    looks = np.repeat(np.eye(PEOPLE), PHOTOS, axis=0)
    ages = np.tile(np.arange(PHOTOS) * 3.0, PEOPLE)
    years = np.repeat(1950.5 + np.arange(PEOPLE), PHOTOS) + ages
    return unit(looks + rng.normal(0, 0.05, looks.shape)), years, ages


def test_births_speak_for_or_against_only_across_years():
    first = births_of([2000] * 4, [10] * 4)
    agree, conflict, same_year, undated = birth_log_odds(
        first, births_of([2010, 2010, 2000, np.nan], [20, 2, 40, 10]), USUAL_WRONG_SHARE
    )
    assert agree > 1 and np.log(USUAL_WRONG_SHARE) <= conflict < -2
    assert same_year == undated == 0


def test_shuffled_dates_are_distrusted(album):
    identities, years, ages = album
    assert judge_dates(identities, births_of(years, ages), 0.5) == USUAL_WRONG_SHARE
    # Each photo gets a month of its own, so that none passes for a month of scanning.
    shuffled = 1950 + np.random.default_rng(0).permutation(len(years)) / 4
    assert judge_dates(identities, births_of(shuffled, ages), 0.5) > 0.8


def test_the_month_in_which_prints_were_scanned_loses_its_dates(album):
    identities, years, ages = album
    scanned = ages == 0
    births = births_of(np.where(scanned, 2024.2, years), ages)
    judge_dates(identities, births, 0.5)
    assert np.array_equal(births["votes"] == 0, scanned)
