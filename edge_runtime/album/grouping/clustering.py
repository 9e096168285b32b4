"""Merge groups of faces into people: agglomerative clustering by likeness and birth year, with cannot-link constraints.

The margin of two groups is by how much they are more alike than they need be, to be one person. It is in cosines.
"""

from collections import defaultdict
from copy import copy

import numpy as np

from edge_runtime.album.grouping.dates import USUAL_WRONG_SHARE, birth_log_odds
from edge_runtime.album.grouping.groups import Groups
from edge_runtime.arrays import Floats, Indices, Mask
from edge_runtime.faces.births import Births, before_birth

BATCH_SIZE = 800  # New groups that are linked at once, with at most as many old ones. It bounds the square matrix.
BLOCK_SIZE = 4000  # Old groups that are compared with a batch at once.

LONE_MARGIN = 0.09  # Two lone faces must be more alike than two groups, in which chance likeness averages out.
# A person's rarity is the album's faces for each of their own. More strangers bring more look-alikes.
RARITY_COST = 0.025  # It is added to the threshold for each factor of e by which a person is rarer than usual.
USUAL_RARITY = 50  # The rarity at which the calibrated threshold holds.
MIN_RARITY = 30  # It keeps the threshold from falling far in a small album.
BIRTH_WEIGHT = 0.045  # What one unit of log odds from the births adds to a margin.
MAX_BIRTH_GAIN = 0.13  # The most that agreeing births can add.
# Births are weighed only for pairs above this margin, which saves most of the work. It is a third beyond their reach.
MIN_WEIGHED_MARGIN = -2 * MAX_BIRTH_GAIN / 1.5


class Linker:
    """Measures the margins between the groups of one album, and merges them."""

    def __init__(self, groups: Groups, threshold: float, wrong_date_share: float = USUAL_WRONG_SHARE) -> None:
        """Take the groups, which `link` changes, and the model's `grouping_threshold`."""
        self.groups = groups
        self._threshold = threshold
        self._wrong_date_share = wrong_date_share
        self._album_size = float(groups.sizes.sum())
        self._merged_into = np.arange(len(groups))

    def link(self, new: Indices) -> Indices:
        """Merge the `new` groups with each other and with the old ones, while any margin is positive.

        Return, for each group, the row of the one that it is now part of.
        """
        old = np.setdiff1d(self._merged_into, new)
        for start in range(0, len(new), BATCH_SIZE):
            batch = new[start : start + BATCH_SIZE]
            nearby = self._nearest(old, batch)
            survivors = self._agglomerate(np.r_[nearby, batch])
            old = np.union1d(old[~np.isin(old, nearby)], survivors)
        # A group may have been merged into one that was merged in turn, so each chain is followed to its end.
        while not np.array_equal(further := self._merged_into[self._merged_into], self._merged_into):
            self._merged_into = further
        return self._merged_into

    def with_groups(self, groups: Groups) -> "Linker":
        """Return a linker that measures the margins of other groups as they would be in this album."""
        linker = copy(self)
        linker.groups = groups
        return linker

    def margins_of(self, strangers: Groups) -> Floats:
        """Return the margins of groups from outside the album with all of these, in shape (strangers, groups)."""
        both = self.groups + strangers
        own = np.arange(len(self.groups))
        new = np.arange(len(self.groups), len(both))
        return self.with_groups(both).margins(new[:, None], own, both.centroids(new) @ both.centroids(own).T)

    def margins(self, first: Indices | int, second: Indices, likeness: Floats) -> Floats:
        """Return the margins of pairs of groups, without regard to their cannot-link keys.

        The rows `first` and `second` broadcast to the shape of `likeness`, the dot products of their centroids.
        """
        groups = self.groups
        margins = likeness - self._threshold_for(groups.sizes[first] + groups.sizes[second])
        margins -= LONE_MARGIN / np.maximum(groups.weights[first], 1) / np.maximum(groups.weights[second], 1)

        close = np.nonzero(margins > MIN_WEIGHED_MARGIN)
        first = np.broadcast_to(first, margins.shape)[close]
        second = np.broadcast_to(second, margins.shape)[close]
        first_births = groups.births[first]
        second_births = groups.births[second]
        unborn = _seen_before(first_births, groups.born[second]) | _seen_before(second_births, groups.born[first])
        evidence = birth_log_odds(first_births, second_births, self._wrong_date_share)
        margins[close] += np.where(unborn, -np.inf, BIRTH_WEIGHT * evidence)
        return margins

    def _threshold_for(self, sizes: Floats) -> Floats:
        """Return the likeness that is needed to make a person of this many faces."""
        # The rarity stays inside one expression, so that NumPy can reuse its large temporary array.
        cost: Floats = np.log(np.maximum(self._album_size / sizes, MIN_RARITY) / USUAL_RARITY) * RARITY_COST
        cost += self._threshold
        return cost

    def _nearest(self, old: Indices, batch: Indices) -> Indices:
        """Return the old groups that come closest to a positive margin with some new one."""
        groups = self.groups
        new_centroids = groups.centroids(batch).T
        best = np.zeros(len(old))
        for start in range(0, len(old), BLOCK_SIZE):
            block = slice(start, start + BLOCK_SIZE)
            best[block] = (groups.centroids(old[block]) @ new_centroids).max(axis=1)
        best -= self._threshold_for(groups.sizes[old] + 1) + LONE_MARGIN / np.maximum(groups.weights[old], 1)
        order = np.argsort(-best, kind="stable")[:BATCH_SIZE]
        within_reach = best[order] > -MAX_BIRTH_GAIN - LONE_MARGIN
        return old[order[within_reach]]

    def _agglomerate(self, rows: Indices) -> Indices:
        """Merge the pair with the largest margin among these groups, again and again. Return the groups left."""
        groups = self.groups
        centroids = groups.centroids(rows)
        alive = np.ones(len(rows), bool)
        forbidden = _cannot_link_matrix(groups, rows)
        margins = self.margins(rows[:, None], rows, centroids @ centroids.T)
        margins[forbidden] = -np.inf

        # Each row's best margin is updated lazily: it may be too high, and is put right when it comes to the top.
        best = margins.max(axis=1)
        while best[first := int(best.argmax())] > 0:
            second = int(margins[first].argmax())
            if margins[first, second] < best[first]:
                best[first] = margins[first, second]
                continue
            first_is_larger = groups.sizes[rows[first]] >= groups.sizes[rows[second]]
            kept, gone = (first, second) if first_is_larger else (second, first)
            groups.absorb(rows[kept], rows[gone])
            self._merged_into[rows[gone]] = rows[kept]
            alive[gone] = False
            centroids[kept] = groups.centroids(rows[kept])
            forbidden[kept] = forbidden[:, kept] = forbidden[kept] | forbidden[gone]

            likeness = np.where(alive & ~forbidden[kept], centroids @ centroids[kept], -np.inf)
            margins[kept] = margins[:, kept] = self.margins(rows[kept], rows, likeness)
            margins[:, gone] = best[gone] = -np.inf
            best[kept] = margins[kept].max()
        return rows[alive]


def _seen_before(births: Births, born: Floats) -> Mask:
    """Tell whether each group's photos are from before a given birth."""
    return before_birth(births["photo_year"], born) & (births["photo_year"] > 0)


def _cannot_link_matrix(groups: Groups, rows: Indices) -> Mask:
    """Tell for every two of these groups whether they must stay apart, in shape (rows, rows)."""
    holders = defaultdict(list)
    for index, row in enumerate(rows):
        for key in groups.cannot_link[row]:
            holders[key].append(index)
    forbidden = np.eye(len(rows), dtype=bool) | np.outer(groups.corrected[rows], groups.corrected[rows])
    for sharing in {tuple(indices) for indices in holders.values() if len(indices) > 1}:
        indices = np.array(sharing)
        forbidden[indices[:, None], indices] = True
    return forbidden
