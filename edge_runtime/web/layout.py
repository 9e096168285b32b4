"""Where each member of a family stands in its drawing."""

from collections import defaultdict
from graphlib import TopologicalSorter
from statistics import fmean

from edge_runtime.album.families import Family
from edge_runtime.album.relations import PARENTS


def places(family: Family) -> dict[int, tuple[float, int]]:
    """Each member's column and generation. Partners stand side by side, and children beneath their parents."""
    parents, beside = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for link in family.links:
        if link.kind in PARENTS:
            parents[link.second].append(link.first)
        else:
            beside[link.first].append(link.second)
            beside[link.second].append(link.first)
    order = list(TopologicalSorter({member.id: parents[member.id] for member in family.members}).static_order())
    levels = dict.fromkeys(order, 0)
    for _ in range(3):  # a partner who married in may take their own line down a step
        for person in order:
            levels[person] = max([0, *(levels[p] + 1 for p in parents[person]), *(levels[p] for p in beside[person])])
    for person in order:
        levels[person] = max([levels[person], *(levels[parent] + 1 for parent in parents[person])])
    columns: dict[int, float] = {}
    years = {member.id: member.birth_year or 0 for member in family.members}
    for level in sorted(set(levels.values())):
        wanted = {p: fmean(columns[q] for q in parents[p]) if parents[p] else None for p in order if levels[p] == level}
        row = sorted(wanted, key=lambda person: (wanted[person] is None, wanted[person] or 0, years[person]))
        row = list(dict.fromkeys(each for person in row for each in (person, *beside[person]) if each in wanted))
        spots = [-1.0]
        for person in row:
            spots.append(max(spots[-1] + 1, wanted[person] or 0))
        shift = fmean(
            [spot - aim for spot, p in zip(spots[1:], row, strict=True) if (aim := wanted[p]) is not None] or [0]
        )
        columns |= {person: spot - shift for person, spot in zip(row, spots[1:], strict=True)}
    left = min(columns.values())
    return {person: (column - left, levels[person]) for person, column in columns.items()}
