"""Take the people and relations of a GEDCOM file into a library."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from edge_runtime.album.corrections import correction, release_faces_before_birth
from edge_runtime.album.exchange.gedcom_reader import Individual, read_gedcom
from edge_runtime.album.records import Imported, Member, Relation
from edge_runtime.album.store import people, relations
from edge_runtime.album.store.database import Database

# The most years between a file's birth and the library's, for one person.
MAX_YEARS_FROM_GIVEN = 1
MAX_YEARS_FROM_ESTIMATE = 15


class Candidate(NamedTuple):
    """Pairs a person of the file with a namesake in the library."""

    cost: tuple[int, int]  # The years between their births, and then how far down the file's names the match is.
    key: str
    member: Member


def import_gedcom(database: Database, file: str | PathLike[str]) -> Imported:
    """Import a file as one correction. What the user has already set or said stays."""
    individuals, file_relations = read_gedcom(Path(file).expanduser())
    with correction(database) as edit:
        edit.title = f"import {Path(file).name!a}"
        ids = match_individuals(individuals, people.members(database).values())
        matched = len(ids)
        for key, individual in individuals.items():
            if key in ids:
                known = people.row_of(database, ids[key])
                edit.set_details(known.id, born=known.born or individual.born, gender=known.gender or individual.gender)
                release_faces_before_birth(database, edit, known.id)
            elif individual.names:
                ids[key] = people.add(database)
                edit.keep_people([ids[key]], name=individual.names[0], born=individual.born, gender=individual.gender)

        decided = {relation.pair for relation in relations.latest(database)}
        imported = [
            Relation(ids[first], kind, ids[second])
            for first, kind, second in file_relations
            if first in ids and second in ids and first != second
        ]
        new = {relation.pair: relation for relation in imported if relation.pair not in decided}
        for relation in new.values():
            edit.relate(relation)
    return Imported(matched=matched, added=len(ids) - matched, relations=len(new))


def match_individuals(individuals: Mapping[str, Individual], members: Iterable[Member]) -> dict[str, int]:
    """Return the library's id for each person of the file that it already has.

    Namesakes are told apart by their births. Where those cannot choose, no one with a face is matched.
    """
    candidates = _candidates(individuals, members)
    rivals = defaultdict(set)
    for candidate in candidates:
        rivals[candidate.cost, candidate.member.id].add(candidate.key)

    matches: dict[str, int] = {}
    taken = set()
    for cost, key, member in sorted(candidates, key=lambda candidate: candidate.cost):
        is_ambiguous = len(rivals[cost, member.id]) > 1 and member.best_face
        if key not in matches and member.id not in taken and not is_ambiguous:
            matches[key] = member.id
            taken.add(member.id)
    return matches


def _candidates(individuals: Mapping[str, Individual], members: Iterable[Member]) -> list[Candidate]:
    """List the namesakes whose births do not rule them out. An unknown birth is as poor a match as is allowed."""
    called = defaultdict(list)
    for member in members:
        called[member.title.casefold()].append(member)
    candidates = []
    for key, individual in individuals.items():
        for rank, name in enumerate(individual.names):
            for member in called[name.casefold()]:
                years_apart = MAX_YEARS_FROM_ESTIMATE
                if individual.born and member.birth_year:
                    years_apart = abs(int(individual.born[:4]) - member.birth_year)
                    if years_apart > (MAX_YEARS_FROM_GIVEN if member.born else MAX_YEARS_FROM_ESTIMATE):
                        continue
                candidates.append(Candidate((years_apart, rank), key, member))
    return candidates
