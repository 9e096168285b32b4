"""The relations that the user has confirmed or rejected."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from edge_runtime.album.database import Database
from edge_runtime.errors import LibraryError

PARENTS = ("parent", "adoptive-parent", "step-parent")
KINDS = (*PARENTS, "partner", "sibling")
YOUNGEST_PARENT, OLDEST_PARENT = 11, 85  # years


class Relation(NamedTuple):
    """`first` is the `kind` of `second`. A kind of None says that they are none of them."""

    first: int
    kind: str | None
    second: int


def said(database: Database) -> list[Relation]:
    """The last word on each pair."""
    rows = database.run("SELECT first, kind, second FROM relations WHERE first != second ORDER BY id")
    return list({frozenset((row[0], row[2])): Relation(*row) for row in rows}.values())


def check_descent(relations: Iterable[Relation]) -> None:
    parents = defaultdict(list)
    for first, kind, second in relations:
        if kind in PARENTS:
            parents[second].append(first)
    try:
        TopologicalSorter(parents).prepare()
    except CycleError:
        raise LibraryError("that would make someone their own ancestor") from None


def check_tree(database: Database) -> None:
    """Call it at the end of a correction, which it then rolls back if the tree has become impossible."""
    if not (relations := said(database)):
        return
    people = database.run("SELECT id, ifnull(name, 'Person ' || id), fractional_year(born) FROM people WHERE kept")
    titles, births = ({row[0]: row[column] for row in people} for column in (1, 2))
    by_birth = [(first, second) for first, kind, second in relations if kind == "parent"]
    check_descent(relations)
    for child, count in Counter(child for _, child in by_birth).items():
        if count > 2:
            raise LibraryError(f"{titles.get(child, child)} would have three birth parents: unrelate one first")
    for parent, child in by_birth:
        if (
            births.get(parent)
            and births.get(child)
            and not YOUNGEST_PARENT <= births[child] - births[parent] <= OLDEST_PARENT
        ):
            raise LibraryError(f"by their birth dates, {titles[parent]} cannot be the birth parent of {titles[child]}")
