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
    """Return the B-cubed F-measure of a grouping, given each face's group and its true person.

    A face's precision is how pure its group is, and its recall how much of its person that group holds.
    """
    overlaps = Counter(zip(found, true, strict=True))
    group_sizes = Counter(found)
    person_sizes = Counter(true)
    precision = sum(count**2 / group_sizes[group] for (group, _), count in overlaps.items()) / len(found)
    recall = sum(count**2 / person_sizes[person] for (_, person), count in overlaps.items()) / len(found)
    return 2 * precision * recall / (precision + recall)


def grouping_score(identities: Floats, ages: Floats, people: Sequence[Hashable], threshold: float) -> float:
    """Group these faces as a library would with no dates and no shared photos, and return the B-cubed F-measure."""
    identities = identities.copy()
    Baseline(identities, ages, threshold).remove(identities, ages)
    ones = np.ones(len(people))
    unknown_births = face_births(np.full(len(people), np.nan), ones, ones)
    faces = Groups.of_faces(identities, ones, unknown_births, [set() for _ in people])
    return bcubed(Linker(faces, threshold).link(np.arange(len(people))).tolist(), people)
