"""From the network's distribution over years to ages."""

from collections.abc import Sequence

import numpy as np

from edge_runtime.arrays import Floats

OLDEST = 100  # there is one class for each year from 0


def age_quantiles(logits: Floats, shares: Sequence[float] | Floats) -> Floats:
    """The ages below which these shares of the distribution lie."""
    cumulative = np.cumsum(np.exp(logits - logits.max()), dtype=np.float64)
    edges = np.arange(len(logits) + 1) - 0.5
    ages: Floats = np.interp(shares, np.r_[0, cumulative / cumulative[-1]], edges).clip(0)
    return ages
