"""From a network's raw answers to probabilities and ranges that mean what they say."""

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from edge_runtime.arrays import Floats, Indices, knot_weights, sigmoid
from edge_runtime.faces.ages import KNOTS, RANGE_QUANTILES, age_quantiles

COVERAGE = 0.8
SOFTNESS = 0.15  # of a range's ends, as a share of their distance from the age, so that coverage has a gradient


def fit_stretches(logits: Floats, ages: Floats) -> Floats:
    """For each knot, how far to stretch the range below and above so that it holds 80% of every true decade.

    Unstretched, it holds too many of a common age, and too few of a rare one.
    """
    low, middle, high = np.array([age_quantiles(row, RANGE_QUANTILES) for row in logits]).T
    near, decades = knot_weights(middle, KNOTS), np.minimum(ages // 10, 8) == np.arange(9)[:, None]
    decades = decades[decades.any(axis=1)]
    needed = np.log(np.maximum([middle - ages, ages - middle], 1e-3) / np.maximum([middle - low, high - middle], 1e-3))

    def cost(logs: Floats) -> float:
        logs = logs.reshape(2, -1)
        inside = sigmoid((np.log(np.exp(logs) @ near.T) - needed) / SOFTNESS * 3).prod(axis=0)
        misses = decades @ inside / decades.sum(axis=1) - COVERAGE
        weights = np.minimum(decades.sum(axis=1) / 200, 1)  # a small decade's coverage is mostly chance
        return float(200 * weights @ misses**2 + np.sum(np.diff(logs) ** 2) + 0.3 * np.sum(logs**2))

    stretches: Floats = np.exp(minimize(cost, np.zeros(2 * len(KNOTS))).x).reshape(2, -1)
    return stretches


def fit_gender_slopes(logits: Floats, ages: Floats, males: Floats) -> Floats:
    """One for each knot: a small child's face says less than its logit claims."""
    slopes = [
        LogisticRegression(fit_intercept=False).fit(logits[:, None], males, weights + 0.01).coef_.item()
        for weights in knot_weights(ages, KNOTS).T
    ]
    return np.maximum(slopes, 0.01)


def fit_curve(cosines: Floats, matches: Indices) -> tuple[float, float]:
    """The slope and the midpoint of the chance that a pair matches, if it was as likely as not."""
    curve = LogisticRegression(alpha=0.01, class_weight="balanced").fit(cosines[:, None], matches)
    return curve.coef_.item(), -curve.intercept_.item() / curve.coef_.item()
