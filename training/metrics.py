"""Measures that calibration and the benchmarks share."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from edge_runtime.album.clustering import Group, cluster
from edge_runtime.arrays import Floats


def bcubed(found: Sequence[Hashable], true: Sequence[Hashable]) -> float:
    """The F-measure of each face's precision and recall: how pure its group is, and how whole its person."""
    both, groups, people = Counter(zip(found, true, strict=True)), Counter(found), Counter(true)
    precision = sum(count**2 / groups[group] for (group, _), count in both.items()) / len(found)
    recall = sum(count**2 / people[person] for (_, person), count in both.items()) / len(found)
    return 2 * precision * recall / (precision + recall)


def grouping_score(identities: Floats, people: Sequence[Hashable], threshold: float) -> float:
    faces = [Group(identity, 1, set(), [place]) for place, identity in enumerate(identities)]
    found = np.zeros(len(faces), int)
    for label, group in enumerate(cluster([], faces, threshold)):
        found[group.faces] = label
    return bcubed(found.tolist(), people)
