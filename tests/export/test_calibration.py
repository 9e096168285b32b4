import numpy as np
import pytest

from edge_runtime.arrays import sigmoid
from edge_runtime.faces.ages import age_and_range
from export.calibration import fit_gender_slopes, fit_stretches


def test_ranges_hold_four_in_five_of_every_decade():
    """The network is too sure of the old, and not sure enough of the young."""
    rng = np.random.default_rng(0)
    ages = rng.uniform(5, 80, 6000)
    logits = -(((np.arange(101) - rng.normal(ages, 1 + ages / 12)[:, None]) / 4) ** 2) / 2
    stretches = fit_stretches(logits, ages)
    low, high = np.array([age_and_range(row, *stretches)[1] for row in logits]).T
    inside = (low <= ages) & (ages <= high)
    assert [inside[ages // 10 == decade].mean() for decade in range(8)] == pytest.approx([0.8] * 8, abs=0.05)


def test_a_small_childs_gender_gets_less_confidence():
    rng = np.random.default_rng(0)
    ages, logits = rng.uniform(0, 40, 6000), rng.normal(0, 3, 6000)
    slopes = fit_gender_slopes(logits, ages, rng.random(6000) < sigmoid(logits * np.where(ages < 5, 0.3, 1)))
    assert (slopes[0], slopes[4]) == pytest.approx((0.35, 1), abs=0.15)
