"""Merge groups of faces into people, by likeness and birth year, keeping apart those that cannot be one."""

from collections import defaultdict
from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass

import numpy as np

from edge_runtime.album import births
from edge_runtime.album.births import Births
from edge_runtime.arrays import Floats, Indices

BATCH = 800  # new groups that are linked at once, with at most as many settled ones: this bounds the square matrix
BLOCK = 4000  # settled groups that are compared with a batch at once
# All in cosines. Two lone faces must be more alike than two groups, in which chance likeness averages out.
LONE_MARGIN = 0.09
RARITY_COST = 0.025  # for each factor of e by which a person is rarer in the album: more strangers, more look-alikes
BIRTH_WORTH = 0.045  # of each unit of log odds
BIRTH_REACH = 0.13  # the most that agreeing births can add
USUAL_RARITY, LEAST_RARITY = 50, 30  # faces in the album for each of a person's


@dataclass
class Groups:
    """One row for each group. Merging changes the rows in place."""

    means: Floats  # of the identities, by weight
    weights: Floats
    sizes: Floats
    births: Births
    born: Floats  # the known birth, or NaN
    kept: Floats  # 1 for a person whom the user has corrected: two of those are never merged
    marks: list[set[Hashable]]  # such as photos: two groups that share one are two people

    @classmethod
    def of_faces(cls, identities: Floats, weights: Floats, births: Births, marks: list[set[Hashable]]) -> "Groups":
        ones = np.ones(len(weights), np.float32)
        return cls(identities.astype(np.float32), weights * ones, ones, births.copy(), ones * np.nan, ones * 0, marks)

    def extend(self, others: "Groups") -> Indices:
        """Return their rows."""
        rows = len(self.sizes) + np.arange(len(others.sizes))
        for name, column in vars(others).items():
            setattr(
                self, name, self.marks + column if name == "marks" else np.concatenate([getattr(self, name), column])
            )
        return rows

    def absorb(self, kept: int, gone: int) -> None:
        self.weights[kept] += self.weights[gone]
        self.means[kept] += (self.means[gone] - self.means[kept]) * (self.weights[gone] / self.weights[kept])
        self.sizes[kept] += self.sizes[gone]
        self.births[kept] = births.merged(self.births[kept], self.births[gone])
        self.born[kept] = np.fmin(self.born[kept], self.born[gone])
        self.kept[kept] += self.kept[gone]
        self.marks[kept] |= self.marks[gone]


class Linker:
    """The margin of two groups is by how much they are more alike than they need be, to be one person."""

    def __init__(self, groups: Groups, threshold: float, doubt: float = births.USUAL_DOUBT) -> None:
        """`doubt` is the share of the dates that are wrong."""
        self.groups, self._threshold, self._doubt, self._faces = groups, threshold, doubt, float(groups.sizes.sum())
        self._roots = np.arange(len(groups.sizes))

    def link(self, new: Indices) -> Indices:
        """Merge while any margin is positive. Return, for each group, the one that it is now part of."""
        settled = np.setdiff1d(self._roots, new)
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            near = self._nearest(settled, batch)
            settled = np.union1d(settled[~np.isin(settled, near)], self._link(np.r_[near, batch]))
        while not np.array_equal(roots := self._roots[self._roots], self._roots):
            self._roots = roots
        return self._roots

    def among(self, rows: Indices) -> "Linker":
        """One that holds only these groups, and judges as in the whole album."""
        chosen = copy(self)
        columns = {name: column[rows] for name, column in vars(self.groups).items() if name != "marks"}
        chosen.groups = Groups(**columns, marks=[])
        return chosen

    def margins_of(self, strangers: Groups) -> Floats:
        """Of groups from outside, each with all of these. Nothing is kept of them."""
        trial, own = copy(self), np.arange(len(self.groups.sizes))
        trial.groups = copy(self.groups)
        new = trial.groups.extend(strangers)
        return trial.margins(new[:, None], own, trial.shrunk(new) @ trial.shrunk(own).T)

    def shrunk(self, rows: Indices | int) -> Floats:
        """Halfway between the mean, which undervalues a person of many looks, and the unit vector."""
        means = self.groups.means[rows]
        scaled: Floats = means / np.sqrt((1 + np.einsum("...i,...i", means, means)[..., None]) / 2)
        return scaled

    def margins(self, first: Indices | int, second: Indices, likeness: Floats) -> Floats:
        """Of rows that broadcast, given the products of their shrunk means. `marks` are not looked at."""
        groups = self.groups
        margins = likeness - self._needed(groups.sizes[first] + groups.sizes[second])
        margins -= LONE_MARGIN / np.maximum(groups.weights[first], 1) / np.maximum(groups.weights[second], 1)
        close = np.nonzero(margins > -2 * BIRTH_REACH / 1.5)
        first, second = (np.broadcast_to(rows, margins.shape)[close] for rows in (first, second))
        ours, theirs = groups.births[first], groups.births[second]
        unborn = (births.before_birth(ours["seen"], groups.born[second]) & (ours["seen"] > 0)) | (
            births.before_birth(theirs["seen"], groups.born[first]) & (theirs["seen"] > 0)
        )
        margins[close] += np.where(unborn, -np.inf, BIRTH_WORTH * births.evidence(ours, theirs, self._doubt))
        return margins

    def _needed(self, sizes: Floats) -> Floats:
        needed: Floats = np.log(np.maximum(self._faces / sizes, LEAST_RARITY) / USUAL_RARITY) * RARITY_COST
        return needed + self._threshold

    def _nearest(self, settled: Indices, batch: Indices) -> Indices:
        """The settled groups that come closest to a positive margin with some new one."""
        new, best = self.shrunk(batch).T, np.zeros(len(settled))
        for start in range(0, len(settled), BLOCK):
            best[start : start + BLOCK] = (self.shrunk(settled[start : start + BLOCK]) @ new).max(axis=1)
        best -= self._needed(self.groups.sizes[settled] + 1) + LONE_MARGIN / np.maximum(self.groups.weights[settled], 1)
        order = np.argsort(-best, kind="stable")[:BATCH]
        return settled[order[best[order] > -BIRTH_REACH - LONE_MARGIN]]

    def _link(self, rows: Indices) -> Indices:
        """Merge the pair with the largest margin, again and again."""
        groups, vectors, alive = self.groups, self.shrunk(rows), np.ones(len(rows), bool)
        margins = self.margins(rows[:, None], rows, vectors @ vectors.T)
        barred = _barred([groups.marks[row] for row in rows]) | np.outer(groups.kept[rows], groups.kept[rows]).astype(
            bool
        )
        margins[barred] = -np.inf
        best = margins.max(axis=1)  # never too low, and put right when it comes to the top
        while best[first := int(best.argmax())] > 0:
            second = int(margins[first].argmax())
            if margins[first, second] < best[first]:
                best[first] = margins[first, second]
                continue
            kept, gone = (first, second) if groups.sizes[rows[first]] >= groups.sizes[rows[second]] else (second, first)
            groups.absorb(rows[kept], rows[gone])
            self._roots[rows[gone]], alive[gone], vectors[kept] = rows[kept], False, self.shrunk(rows[kept])
            barred[kept] = barred[:, kept] = barred[kept] | barred[gone]
            likeness = np.where(alive & ~barred[kept], vectors @ vectors[kept], -np.inf)
            margins[kept] = margins[:, kept] = self.margins(rows[kept], rows, likeness)
            margins[:, gone] = best[gone] = -np.inf
            best[kept] = margins[kept].max()
        return rows[alive]


def _barred(marks: list[set[Hashable]]) -> np.ndarray:
    barred, holders = np.eye(len(marks), dtype=bool), defaultdict(list)
    for place, own in enumerate(marks):
        for mark in own:
            holders[mark].append(place)
    for places in {tuple(each) for each in holders.values() if len(each) > 1}:
        barred[np.ix_(places, places)] = True
    return barred
