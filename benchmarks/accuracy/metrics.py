"""Score answers against the truth. NaN stands for a face that was not found, and always counts as wrong."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_curve

from benchmarks.data.testsets import PairList
from edge_runtime.arrays import Floats, Indices, Mask
from edge_runtime.faces.ages import OLDEST

THRESHOLDS = np.linspace(-1, 1, 2001)[:, None]  # The cosines that are tried, as a column, in steps of 0.001.
FALSE_ACCEPT_RATES = np.geomspace(1e-3, 1, 40)  # The points of a ROC curve, from 0.1%.
BEYOND_ANY_COSINE = 2  # A missed face is given this score, with the sign that makes it wrong.


def verification_accuracy(cosines: Floats, matching: Mask, folds: Indices) -> float:
    """Return the share of pairs that are judged rightly, each fold by the threshold that is best on the others."""
    right = np.where(matching, cosines >= THRESHOLDS, cosines < THRESHOLDS)  # Thresholds x pairs.
    accuracies = []
    for fold in np.unique(folds):
        best = right[:, folds != fold].sum(axis=1).argmax()
        accuracies.append(right[best, folds == fold].mean())
    return float(np.mean(accuracies))


def kinship_accuracy(pairs: PairList, similarities: Floats) -> float:
    """Return the mean verification accuracy of the relations, each with thresholds of its own, as KinFaceW asks."""
    accuracies = []
    for kind in np.unique(pairs.kinds):
        chosen = pairs.kinds == kind
        accuracies.append(verification_accuracy(similarities[chosen], pairs.matching[chosen], pairs.folds[chosen]))
    return float(np.mean(accuracies))


def true_accept_rates(cosines: Floats, matching: Mask) -> Floats:
    """Return the share of the matching pairs that are accepted at each of `FALSE_ACCEPT_RATES`."""
    wrong_scores = np.where(matching, -BEYOND_ANY_COSINE, BEYOND_ANY_COSINE)
    false_rates, true_rates, _ = roc_curve(matching, np.where(np.isnan(cosines), wrong_scores, cosines))
    # The small addition keeps a point of the curve that rounding has put just beyond the wanted rate.
    rates: Floats = true_rates[np.searchsorted(false_rates, FALSE_ACCEPT_RATES + 1e-9, "right") - 1]
    return rates


def rank_one(cosines: Floats, probes: NDArray[Any], gallery: NDArray[Any]) -> float:
    """Return the share of probes whose nearest face in the gallery is their own person.

    `cosines` is probes x gallery, and the other two name the person of each row and of each column.
    """
    nearest = gallery[np.nan_to_num(cosines, nan=-BEYOND_ANY_COSINE).argmax(axis=1)]
    found = ~np.isnan(cosines).all(axis=1)
    return float(np.mean((nearest == probes) & found))


def rank_one_among_others(identities: Floats, people: NDArray[Any]) -> float:
    """Return the rank-1 rate when each of n faces is sought among all the others. `identities` is n x d."""
    cosines = identities @ identities.T
    np.fill_diagonal(cosines, np.nan)
    return rank_one(cosines, people, people)


def age_errors(estimates: Floats, ages: Floats) -> Floats:
    """Return each absolute error in years. A missed face gets the largest error that its age allows."""
    return np.where(np.isnan(estimates), np.maximum(ages, OLDEST - ages), np.abs(estimates - ages))
