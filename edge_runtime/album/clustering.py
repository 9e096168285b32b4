"""Average-linkage clustering that can start from groups made earlier, and keeps apart those that cannot be one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from edge_runtime.arrays import Floats

BATCH = 1000  # new faces that are linked at once, which bounds the square matrix
# Among many strangers some pairs look alike by chance, so two lone faces must beat the threshold by this much.
LONE_MARGIN = 0.14


@dataclass(slots=True)
class Group:
    """The product of two groups' means is the average cosine between their faces."""

    mean: Floats
    weight: float
    moments: set[Hashable]  # photos and instants of videos: two groups that share one are two people
    faces: list[int] = field(default_factory=list)
    people: list[int] = field(default_factory=list)
    name: str | None = None

    def absorb(self, other: "Group") -> None:
        self.weight += other.weight
        self.mean = self.mean + np.subtract(other.mean, self.mean, dtype=np.float32) * (other.weight / self.weight)
        self.moments |= other.moments
        self.faces += other.faces
        self.people += other.people
        self.name = self.name or other.name


def cluster(settled: list[Group], new: Iterable[Group], threshold: float) -> list[Group]:
    """Merge until no two groups are as alike as `threshold`. The groups given are used up."""
    waiting = iter(new)
    while batch := list(islice(waiting, BATCH)):
        means, near, far = _means(batch).T, list[Group](), list[Group]()
        for first in range(0, len(settled), BATCH):
            some = settled[first : first + BATCH]
            for group, best in zip(some, (_means(some) @ means).max(axis=1), strict=True):
                (near if best >= threshold else far).append(group)
        settled = far + _link(_link(near + batch, threshold), threshold)  # the second time, few are lone
    return settled


def _means(groups: list[Group]) -> Floats:
    return np.array([group.mean for group in groups], np.float32)


def _link(groups: list[Group], threshold: float) -> list[Group]:
    """The nearest-neighbour chain: follow best matches until two choose each other, and merge those."""
    alike, alive = _likeness(groups), dict(enumerate(groups))
    waiting, chain = list(alive), list[int]()
    while chain or waiting:
        chain = chain or [waiting.pop()]
        last = chain[-1]
        best = int(alike[last].argmax())
        if alike[last, best] < threshold:
            chain.pop()
        elif len(chain) > 1 and alike[last, chain[-2]] >= alike[last, best]:
            gone, kept = sorted((chain.pop(), chain.pop()), key=lambda place: groups[place].weight)
            share = groups[gone].weight / (groups[gone].weight + groups[kept].weight)
            alike[kept] = alike[:, kept] = share * alike[gone] + (1 - share) * alike[kept]
            alike[gone] = alike[:, gone] = -np.inf
            groups[kept].absorb(alive.pop(gone))
            waiting.append(kept)
        else:
            chain.append(best)
    return list(alive.values())


def _likeness(groups: list[Group]) -> Floats:
    """Minus infinity marks a pair that must stay apart, and survives every average."""
    means = _means(groups)
    alike: Floats = means @ means.T
    lone = np.array([group.weight <= 1 for group in groups])
    alike -= np.outer(lone, lone * np.float32(LONE_MARGIN))
    present = defaultdict(list)
    for place, group in enumerate(groups):
        for moment in group.moments:
            present[moment].append(place)
    named = [place for place, group in enumerate(groups) if group.name]
    for apart in {tuple(places) for places in (named, *present.values()) if len(places) > 1}:
        alike[np.ix_(apart, apart)] = -np.inf
    np.fill_diagonal(alike, -np.inf)
    return alike
