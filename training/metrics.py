"""Measures that calibration and the benchmarks share."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from edge_runtime.album.grouping.baseline import Baseline
from edge_runtime.album.grouping.clustering import Linker
from edge_runtime.album.grouping.groups import Groups
from edge_runtime.arrays import Floats
from edge_runtime.faces.births import face_births


def bcubed(found: Sequence[Hashable], true: Sequence[Hashable]) -> float:
    """The F-measure of each face's precision and recall: how pure its group is, and how whole its person."""
    both, groups, people = Counter(zip(found, true, strict=True)), Counter(found), Counter(true)
    precision = sum(count**2 / groups[group] for (group, _), count in both.items()) / len(found)
    recall = sum(count**2 / people[person] for (_, person), count in both.items()) / len(found)
    return 2 * precision * recall / (precision + recall)


def grouping_score(identities: Floats, ages: Floats, people: Sequence[Hashable], threshold: float) -> float:
    """By likeness alone."""
    ones, identities = np.ones(len(people)), identities.copy()
    Baseline(identities, ages, threshold).remove(identities, ages)
    faces = Groups.of_faces(identities, ones, face_births(ones * np.nan, ones, ones), [set() for _ in people])
    return bcubed(Linker(faces, threshold).link(np.arange(len(people))).tolist(), people)
