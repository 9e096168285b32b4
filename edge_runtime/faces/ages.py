"""From the network's distribution over years to ages."""

from collections.abc import Sequence

import numpy as np

from edge_runtime.arrays import Floats

OLDEST = 100  # there is one class for each year from 0
KNOTS = (0, 5, 12, 20, 30, 40, 50, 60, 70, 85)  # the ages at which a calibration that varies with age is given
WIDTH_OF_80 = 2.56  # standard deviations
SPREAD = (0.1, 0.5, 0.9)


def age_quantiles(logits: Floats, shares: Sequence[float] | Floats) -> Floats:
    """The ages below which these shares of the distribution lie."""
    cumulative = np.cumsum(np.exp(logits - logits.max()), dtype=np.float64)
    edges = np.arange(len(logits) + 1) - 0.5
    ages: Floats = np.interp(shares, np.r_[0, cumulative / cumulative[-1]], edges).clip(0)
    return ages


def median_ages(logits: Floats) -> Floats:
    """One for each row."""
    return np.concatenate([age_quantiles(row, [0.5]) for row in logits])


def age_and_range(logits: Floats, below: Floats, above: Floats) -> tuple[float, tuple[float, float]]:
    """The median, and the middle 80% of the distribution with each side stretched as calibrated."""
    low, age, high = age_quantiles(logits, SPREAD).tolist()
    low, high = age - (age - low) * at_age(age, below), age + (high - age) * at_age(age, above)
    return age, (low if low >= 1 else 0.0, high)  # the training data calls a newborn 1


def at_age(age: float, values: Floats) -> float:
    return float(np.interp(age, KNOTS, values))


def age_variance(widths: Floats) -> Floats:
    """From the widths of 80% ranges. Ages are known only to the year."""
    return (widths / WIDTH_OF_80 + 0.3) ** 2
