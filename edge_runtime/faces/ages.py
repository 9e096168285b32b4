"""Turn the network's distribution over years into an age and its range."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats

OLDEST = 100  # The network has one class for each year from 0 to this.
KNOTS = (0, 5, 12, 20, 30, 40, 50, 60, 70, 85)  # The ages at which a calibration that varies with age is given.
RANGE_QUANTILES = (0.1, 0.5, 0.9)  # The low end of the 80% range, the estimate and the high end.
RANGE_DEVIATIONS = 2.56  # The middle 80% of a normal distribution is this many standard deviations wide.
ROUNDING_DEVIATION = 0.3  # Years. Ages are known only to the year, so no estimate is surer than this.


def age_quantiles(logits: Floats, quantiles: Sequence[float] | Floats) -> Floats:
    """Return the ages, in years, at these quantiles of one face's logits of shape (101,)."""
    cumulative = np.cumsum(np.exp(logits - logits.max()), dtype=np.float64)
    class_edges = np.arange(len(logits) + 1) - 0.5
    ages: Floats = np.interp(quantiles, np.r_[0, cumulative / cumulative[-1]], class_edges).clip(0)
    return ages


def median_ages(logits: Floats) -> Floats:
    """Return the estimated age of each face, from logits of shape (faces, 101)."""
    return np.concatenate([age_quantiles(row, [0.5]) for row in logits])


def age_and_range(logits: Floats, below: ArrayLike, above: ArrayLike) -> tuple[float, tuple[float, float]]:
    """Return the median age and its 80% range, whose sides are stretched by the factors given at each knot."""
    low, age, high = age_quantiles(logits, RANGE_QUANTILES).tolist()
    low = age - (age - low) * at_age(age, below)
    high = age + (high - age) * at_age(age, above)
    return age, (low if low >= 1 else 0.0, high)  # The training data calls a newborn 1.


def at_age(age: float, values: ArrayLike) -> float:
    """Interpolate, at one age, a calibration that has a value for each of `KNOTS`."""
    return float(np.interp(age, KNOTS, np.asarray(values)))


def age_variance(range_widths: Floats) -> Floats:
    """Convert the widths of 80% ranges, in years, to the variances of the estimates."""
    return (range_widths / RANGE_DEVIATIONS + ROUNDING_DEVIATION) ** 2
