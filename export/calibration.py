"""Fit the numbers that turn a network's raw answers into probabilities and ranges that mean what they say."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from edge_runtime.arrays import Floats, Indices, knot_weights, sigmoid
from edge_runtime.faces.ages import KNOTS, RANGE_QUANTILES, age_quantiles

COVERAGE = 0.8  # This share of the true ages should lie inside `age_range`.
LAST_DECADE = 8  # Everyone from 80 on counts as one decade.
FULL_DECADE = 200  # With fewer faces, a decade's coverage is partly chance, and counts for less.
SOFTNESS = 0.05  # A range's ends are blurred by this share of their distance from the age, to give coverage a gradient.
MISS_WEIGHT = 200  # A miss in coverage costs this much against a step between two knots' stretches.
SHRINKAGE = 0.3  # This draws every stretch towards one.
MIN_GENDER_SLOPE = 0.01  # A slope of zero or less would turn the answer round.
FAR_AGE_WEIGHT = 0.01  # Faces of other ages count this much at a knot, which may have none of its own.


class Curve(NamedTuple):
    """The chance that a pair matches is sigmoid(slope x (cosine - midpoint))."""

    slope: float
    midpoint: float


def fit_stretches(logits: Floats, ages: Floats) -> Floats:
    """Return how far to stretch the range below and above, 2 x knots, so that it holds 80% of every true decade.

    Unstretched, it holds too many of a common age and too few of a rare one. `logits` is faces x years.
    """
    low, median, high = np.array([age_quantiles(row, RANGE_QUANTILES) for row in logits]).T
    knot_shares = knot_weights(median, KNOTS)
    errors = np.maximum([median - ages, ages - median], 1e-3)
    half_widths = np.maximum([median - low, high - median], 1e-3)
    log_stretch_needed = np.log(errors / half_widths)

    in_decade = np.minimum(ages // 10, LAST_DECADE) == np.arange(LAST_DECADE + 1)[:, None]
    in_decade = in_decade[in_decade.any(axis=1)]
    decade_sizes = in_decade.sum(axis=1)
    decade_weights = np.minimum(decade_sizes / FULL_DECADE, 1)

    def cost(flat_logs: Floats) -> float:
        log_stretches = flat_logs.reshape(2, -1)
        spare = np.log(np.exp(log_stretches) @ knot_shares.T) - log_stretch_needed
        inside = sigmoid(spare / SOFTNESS).prod(axis=0)
        misses = in_decade @ inside / decade_sizes - COVERAGE
        roughness = np.sum(np.diff(log_stretches) ** 2)
        return float(MISS_WEIGHT * decade_weights @ misses**2 + roughness + SHRINKAGE * np.sum(log_stretches**2))

    stretches: Floats = np.exp(minimize(cost, np.zeros(2 * len(KNOTS))).x).reshape(2, -1)
    return stretches


def fit_gender_slopes(logits: Floats, ages: Floats, males: Floats) -> Floats:
    """Return the factor on the gender logit at each knot of age. A small child's face says less than its logit."""
    slopes = []
    for shares in knot_weights(ages, KNOTS).T:
        regression = LogisticRegression(fit_intercept=False).fit(logits[:, None], males, shares + FAR_AGE_WEIGHT)
        slopes.append(regression.coef_.item())
    return np.maximum(slopes, MIN_GENDER_SLOPE)


def fit_curve(cosines: Floats, matches: Indices) -> Curve:
    """Fit the chance that a pair matches, if it was as likely as not. `matches` has 1 for each pair that does."""
    regression = LogisticRegression(alpha=0.01, class_weight="balanced").fit(cosines[:, None], matches)
    slope = regression.coef_.item()
    return Curve(slope, -regression.intercept_.item() / slope)
