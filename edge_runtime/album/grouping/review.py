"""Find the pairs of people who came close to being merged, to ask the user about."""

import numpy as np

from edge_runtime.album.grouping.clustering import Linker
from edge_runtime.album.store.records import Doubt
from edge_runtime.arrays import Indices, sigmoid

NEIGHBOURS = 3  # Each person is compared in full with this many of the most alike.
MIN_MARGIN = -0.1  # Below this, the chance is under one in eight, and not worth a question.
LOG_ODDS_A_MARGIN = 20  # The log odds of one person, for each unit of margin.
BLOCK_SIZE = 500  # People who are compared with everyone at once. It bounds the matrix.
PHOTOS_POWER = 0.25  # An answer about people in many photos is worth more, but not in proportion.
NAMED_FACTOR = 2  # So is one about a person whom the user has named.


def near_misses(linker: Linker, person_of_group: Indices, changed: Indices) -> dict[tuple[int, int], float]:
    """Return the chance that two people are one, for the pairs that nearly merged. The lower id comes first.

    `person_of_group` has the person of each of the linker's groups, or 0. Only pairs with one of the `changed` groups,
    which must be people, are looked at.
    """
    groups = linker.groups
    everyone = np.flatnonzero(person_of_group)
    centroids = groups.centroids(everyone)
    chances = {}
    for start in range(0, len(changed), BLOCK_SIZE):
        rows = changed[start : start + BLOCK_SIZE]
        each_row = np.arange(len(rows))
        likeness = groups.centroids(rows) @ centroids.T
        likeness[each_row, np.searchsorted(everyone, rows)] = -np.inf  # No one is their own neighbour.
        for _ in range(NEIGHBOURS):
            nearest = likeness.argmax(axis=1)
            margins = linker.margins(rows, everyone[nearest], likeness[each_row, nearest])
            likeness[each_row, nearest] = -np.inf
            for row, other, margin in zip(rows, everyone[nearest], margins, strict=True):
                if margin > MIN_MARGIN and groups.cannot_link[row].isdisjoint(groups.cannot_link[other]):
                    first, second = sorted(person_of_group[[row, other]].tolist())
                    chances[first, second] = float(sigmoid(LOG_ODDS_A_MARGIN * margin))
    return chances


def usefulness(doubt: Doubt) -> float:
    """Rate a question: a likely pair is worth more, and so are people who are in many photos or have a name."""
    return float(doubt.chance * doubt.photos_product**PHOTOS_POWER * (NAMED_FACTOR if doubt.is_named else 1))
