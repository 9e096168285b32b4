"""Refuse a family tree that is impossible."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from edge_runtime.album.records import PARENT_KINDS, Relation, title_of
from edge_runtime.album.store.records import PersonRow
from edge_runtime.errors import LibraryError
from edge_runtime.photo.dates import fractional_year

# A parent's age at the birth, in years. The bounds are wide, since they overrule the user.
MIN_PARENT_AGE = 11
MAX_PARENT_AGE = 85
MAX_BIRTH_PARENTS = 2


def check_descent(relations: Iterable[Relation]) -> None:
    """Raise `LibraryError` if anyone is their own ancestor, by birth or otherwise."""
    parents = defaultdict(list)
    for first, kind, second in relations:
        if kind in PARENT_KINDS:
            parents[second].append(first)
    try:
        TopologicalSorter(parents).prepare()
    except CycleError:
        raise LibraryError("that would make someone their own ancestor") from None


def check_tree(relations: Sequence[Relation], people: Mapping[int, PersonRow]) -> None:
    """Raise `LibraryError` for a cycle, a third birth parent, or a birth parent whom the birth dates rule out."""
    check_descent(relations)
    titles = {person.id: title_of(person.id, person.name) for person in people.values()}
    born = {person.id: fractional_year(person.born) for person in people.values() if person.born}
    by_birth = [relation for relation in relations if relation.kind == "parent"]
    for child, count in Counter(relation.second for relation in by_birth).items():
        if count > MAX_BIRTH_PARENTS:
            raise LibraryError(f"{titles.get(child, child)} would have three birth parents: unrelate one first")
    for parent, _, child in by_birth:
        if parent in born and child in born and not MIN_PARENT_AGE <= born[child] - born[parent] <= MAX_PARENT_AGE:
            raise LibraryError(f"by their birth dates, {titles[parent]} cannot be the birth parent of {titles[child]}")
