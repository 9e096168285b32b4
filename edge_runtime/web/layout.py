"""Decide where each member of a family stands in its drawing."""

from collections import defaultdict
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from edge_runtime.album.records import PARENT_KINDS, Family

LEVELLING_PASSES = 3  # A partner who married in may take their own line down a step, which takes another pass.

Relatives = defaultdict[int, list[int]]


class Place(NamedTuple):
    """Locates one member, counting from 0 at the top left."""

    column: float
    generation: int


def lay_out(family: Family) -> dict[int, Place]:
    """Return each member's place. Partners and siblings stand side by side, and children beneath their parents."""
    parents: Relatives = defaultdict(list)
    beside: Relatives = defaultdict(list)
    for link in family.links:
        if link.kind in PARENT_KINDS:
            parents[link.second].append(link.first)
        else:
            beside[link.first].append(link.second)
            beside[link.second].append(link.first)
    parents_first = list(TopologicalSorter({member.id: parents[member.id] for member in family.members}).static_order())
    generations = _generations(parents_first, parents, beside)

    birth_years = {member.id: member.birth_year or 0 for member in family.members}
    columns: dict[int, float] = {}
    for generation in sorted(set(generations.values())):
        row = [person for person in parents_first if generations[person] == generation]
        ideal = {person: fmean(columns[parent] for parent in parents[person]) for person in row if parents[person]}
        row.sort(key=lambda person: (person not in ideal, ideal.get(person, 0), birth_years[person]))
        with_neighbours = (each for person in row for each in (person, *beside[person]))
        columns |= _spread(list(dict.fromkeys(each for each in with_neighbours if each in row)), ideal)
    left = min(columns.values())
    return {person: Place(column - left, generations[person]) for person, column in columns.items()}


def _generations(parents_first: list[int], parents: Relatives, beside: Relatives) -> dict[int, int]:
    """Put everyone below their parents, and as far as that allows, level with those beside them."""
    generations = dict.fromkeys(parents_first, 0)

    def below_parents(person: int) -> int:
        return max((generations[parent] + 1 for parent in parents[person]), default=0)

    for _ in range(LEVELLING_PASSES):
        for person in parents_first:
            level_with = max((generations[other] for other in beside[person]), default=0)
            generations[person] = max(below_parents(person), level_with)
    for person in parents_first:
        generations[person] = max(generations[person], below_parents(person))
    return generations


def _spread(row: list[int], ideal: dict[int, float]) -> dict[int, float]:
    """Give a row its columns, in order and at least one apart. On average, children are at their `ideal` ones."""
    columns = {}
    column = -1.0
    for person in row:
        column = max(column + 1, ideal.get(person, 0))
        columns[person] = column
    shift = fmean(columns[person] - ideal[person] for person in ideal) if ideal else 0
    return {person: column - shift for person, column in columns.items()}
