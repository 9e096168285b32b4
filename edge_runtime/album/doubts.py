"""Pairs of people who came close to being merged, to ask the user about."""

import numpy as np

from edge_runtime.album.clustering import Linker
from edge_runtime.album.database import Database
from edge_runtime.arrays import Indices, sigmoid

NEAREST = 3  # people that each is compared with in full
LEAST_MARGIN = -0.1
SLOPE = 20  # log odds for each unit of margin
BLOCK = 500


def note_doubts(database: Database, linker: Linker, people: Indices, changed: Indices) -> None:
    """`people` has the person of each of the linker's groups, or 0. Those of the `changed` groups are looked at."""
    everyone, changed, marks = np.flatnonzero(people), changed[people[changed] > 0], linker.groups.marks
    for person in people[changed].tolist():
        database.run("DELETE FROM doubts WHERE first = ?1 OR second = ?1", person)
    vectors, chances = linker.shrunk(everyone), {}
    for start in range(0, len(changed), BLOCK):
        rows = changed[start : start + BLOCK]
        likeness, across = linker.shrunk(rows) @ vectors.T, np.arange(len(rows))
        likeness[across, np.searchsorted(everyone, rows)] = -np.inf
        for _ in range(NEAREST):
            nearest = likeness.argmax(axis=1)
            margins = linker.margins(rows, everyone[nearest], likeness[across, nearest])
            likeness[across, nearest] = -np.inf
            for first, second, margin in zip(rows, everyone[nearest], margins, strict=True):
                if margin > LEAST_MARGIN and marks[first].isdisjoint(marks[second]):
                    chances[tuple(sorted(people[[first, second]].tolist()))] = float(sigmoid(SLOPE * margin))
    for (first, second), chance in chances.items():
        database.insert("doubts", {"first": first, "second": second, "chance": chance})
