"""Calibrate `same_person` and `related` against the hardest negatives: look-alike strangers, and relatives."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from edge_runtime.arrays import Floats, Indices
from export.calibration import fit_curve
from training.data.datasets import Sample
from training.data.lookalikes import Population
from training.data.pairs import Pairs, pair_cosines

# At most these shares of any population's strangers may get a chance above a half. The aims are 30%, 1% and 3%: the
# rest is left for the chance of a small sample.
MAX_RELATED = 0.27
MAX_SAME_PERSON = 0.008
MAX_SAME_CHILD = 0.024


def fit_same_person(
    identities: Floats, pairs: Pairs, relatives: Indices, populations: Sequence[Population]
) -> dict[str, float]:
    """Fit the curve against relatives and look-alikes, with the most even prior that lets few enough of them pass.

    The prior is one pair in a whole number, and the threshold includes it.
    """
    negatives = np.concatenate([pairs.strangers, relatives, _sample(populations, len(pairs.strangers))])
    slope, midpoint = fit_curve(*Pairs(pairs.matching, negatives).cosines(identities))
    threshold = _raised(midpoint, identities, populations, MAX_SAME_PERSON, MAX_SAME_CHILD)
    odds_against = math.ceil(math.exp(slope * (threshold - midpoint)))
    return {
        "same_person_slope": slope,
        "same_person_threshold": midpoint + math.log(odds_against) / slope,
        "same_person_prior": 1 / (1 + odds_against),
    }


def fit_related(kinships: Floats, pairs: Pairs, populations: Sequence[Population]) -> dict[str, float]:
    """Fit the curve against look-alikes, and raise its threshold until few enough of every population pass."""
    negatives = np.concatenate([pairs.strangers, _sample(populations, len(pairs.strangers))])
    slope, midpoint = fit_curve(*Pairs(pairs.matching, negatives).cosines(kinships))
    threshold = _raised(midpoint, kinships, populations, MAX_RELATED, MAX_RELATED)
    return {"related_slope": slope, "related_threshold": threshold}


def album_with_strangers(samples: Sequence[Sample], populations: Sequence[Population]) -> dict[int, Hashable]:
    """Return who is at each place of `samples`, for an album of all the known people and as many faces of look-alikes.

    Among strangers drawn at random, too low a threshold for grouping would merge no one and so seem the best.
    """
    people: dict[int, Hashable] = {place: sample.person for place, sample in enumerate(samples) if sample.person}
    strangers = np.unique(_sample(populations, len(people) // 2)).tolist()
    return {place: place for place in strangers} | people


def _sample(populations: Sequence[Population], count: int) -> Indices:
    """Return about `count` pairs, as many from each population."""
    rng = np.random.default_rng(0)
    drawn = [rng.choice(population.pairs, count // len(populations)) for population in populations]
    return np.concatenate([np.zeros((0, 2), int), *drawn])


def _raised(
    threshold: float, vectors: Floats, populations: Sequence[Population], adults: float, children: float
) -> float:
    """Return the least cosine, from `threshold` up, that only these shares of adults and of children exceed."""
    for population in populations:
        share = children if population.are_children else adults
        threshold = max(threshold, float(np.quantile(pair_cosines(vectors, population.pairs), 1 - share)))
    return threshold
