"""Groups of faces, as parallel arrays."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from edge_runtime.arrays import Floats, Indices, Mask
from edge_runtime.faces.births import Births, merge_births


@dataclass
class Groups:
    """Holds one row for each group of faces. Merging changes the rows in place."""

    means: Floats  # (groups, channels): the mean identity, weighted by quality.
    weights: Floats  # The sum of the faces' qualities.
    sizes: Floats  # The number of faces.
    births: Births
    born: Floats  # The birth that the user gave, in years, or NaN.
    corrected: Mask  # It is a person whom the user has corrected. Two of those are never merged.
    cannot_link: list[set[Hashable]]  # Keys, such as photos. Two groups that share one are two people.

    @classmethod
    def of_faces(
        cls, identities: Floats, qualities: Floats, births: Births, cannot_link: list[set[Hashable]]
    ) -> "Groups":
        """Make a group of each face. `identities` has shape (faces, channels)."""
        count = len(qualities)
        return cls(
            means=identities.astype(np.float32),
            weights=qualities.copy(),
            sizes=np.ones(count, np.float32),
            births=births.copy(),
            born=np.full(count, np.nan, np.float32),
            corrected=np.zeros(count, bool),
            cannot_link=cannot_link,
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def __add__(self, others: "Groups") -> "Groups":
        """Return these groups followed by the others."""
        return Groups(
            means=np.concatenate([self.means, others.means]),
            weights=np.concatenate([self.weights, others.weights]),
            sizes=np.concatenate([self.sizes, others.sizes]),
            births=np.concatenate([self.births, others.births]),
            born=np.concatenate([self.born, others.born]),
            corrected=np.concatenate([self.corrected, others.corrected]),
            cannot_link=self.cannot_link + others.cannot_link,
        )

    def take(self, rows: Indices) -> "Groups":
        """Return a copy of some rows, without their cannot-link keys, which mean nothing outside their album."""
        return Groups(
            means=self.means[rows],
            weights=self.weights[rows],
            sizes=self.sizes[rows],
            births=self.births[rows],
            born=self.born[rows],
            corrected=self.corrected[rows],
            cannot_link=[set() for _ in rows],
        )

    def centroids(self, rows: Indices | int) -> Floats:
        """Return the vectors whose dot products measure how alike groups are.

        Each is halfway in length between the mean, which undervalues a person of many looks, and the unit vector.
        """
        means = self.means[rows]
        centroids: Floats = means / np.sqrt((1 + np.einsum("...i,...i", means, means)[..., None]) / 2)
        return centroids

    def absorb(self, row: int, other: int) -> None:
        """Merge the group `other` into the group `row`. The row of `other` is left as it was, and is dead."""
        self.weights[row] += self.weights[other]
        self.means[row] += (self.means[other] - self.means[row]) * (self.weights[other] / self.weights[row])
        self.sizes[row] += self.sizes[other]
        self.births[row] = merge_births(self.births[row], self.births[other])
        self.born[row] = np.fmin(self.born[row], self.born[other])
        self.corrected[row] |= self.corrected[other]
        self.cannot_link[row] |= self.cannot_link[other]
