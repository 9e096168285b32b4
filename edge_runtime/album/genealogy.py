"""What the user says of relations, one by one or in a GEDCOM file."""

from collections import defaultdict
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from edge_runtime.album import gedcom
from edge_runtime.album.catalogue import Who
from edge_runtime.album.corrections import Corrections, keep
from edge_runtime.album.exporting import Exported
from edge_runtime.album.families import Families, Member
from edge_runtime.album.gedcom import Individual
from edge_runtime.album.history import editing
from edge_runtime.album.relations import KINDS, Relation, said
from edge_runtime.album.writing import write_export
from edge_runtime.errors import LibraryError

MOST_YEARS_OFF = 15  # between a file's birth and an estimated one, for one person


@dataclass(frozen=True)
class Imported:
    matched: int  # people whom the library had
    added: int
    relations: int


class Genealogy(Corrections, Families):
    def relate(self, first: Who, kind: str | None, second: Who) -> None:
        """Say that `first` is the `kind` of `second`. None says that they are not related in any of those ways."""
        if kind is not None and kind not in KINDS:
            raise LibraryError(f"no relation {kind}: choose {', '.join(KINDS)}")
        with editing(self.database) as edit:
            one, other = self.id_of(first), self.id_of(second)
            if one == other:
                raise LibraryError(f"{first} and {second} are one person")
            edit.title = f"{'relate' if kind else 'unrelate'} {self._title(one)} and {self._title(other)}"
            keep(edit, [one, other])
            edit.add("relations", first=one, kind=kind, second=other)

    def export_gedcom(self, file: str | PathLike[str], overwrite: bool = False) -> Exported:
        """Write the confirmed tree. Without `overwrite`, only an unchanged earlier export is replaced."""
        text = gedcom.write(self.members(), said(self.database))
        write_export(self.path, file, ".ged", text.encode("utf-8-sig"), overwrite)
        return Exported(text.count("@ INDI\r\n"))

    def import_gedcom(self, file: str | PathLike[str]) -> Imported:
        """People are matched by name and birth. What the user has already set or said stays."""
        people, relations = gedcom.read(Path(file).expanduser())
        with editing(self.database) as edit:
            edit.title, members = f"import {Path(file).name!a}", self.members()
            ids = _matches(people, list(members.values()))
            matched, settled = len(ids), {frozenset(each[::2]) for each in said(self.database)}
            for key, person in people.items():
                if key in ids:
                    (old,) = self.database.run("SELECT born, gender FROM people WHERE id = ?", ids[key])
                    keep(
                        edit,
                        [ids[key]],
                        born=old["born"] or person.born,
                        gender=old["gender"] or person.gender,
                        stale=1,
                    )
                    self._evict_unborn(edit, ids[key])
                elif person.names:
                    ids[key] = self.database.insert("people", {"name": None})
                    keep(edit, [ids[key]], name=person.names[0], born=person.born, gender=person.gender)
            found = [Relation(ids[a], kind, ids[b]) for a, kind, b in relations if a in ids and b in ids and a != b]
            new = {frozenset(each[::2]): each for each in found if frozenset(each[::2]) not in settled}
            for relation in new.values():
                edit.add("relations", **relation._asdict())
        return Imported(matched, len(ids) - matched, len(new))


def _matches(people: dict[str, Individual], members: list[Member]) -> dict[str, int]:
    """A namesake is told by the birth. Where that cannot choose, no one with a face is matched."""
    called, options = defaultdict(list), []
    for member in members:
        called[member.title.casefold()].append(member)
    for key, person in people.items():
        for rank, name in enumerate(person.names):
            for member in called[name.casefold()]:
                off = abs(int(person.born[:4]) - member.birth_year) if person.born and member.birth_year else None
                if off is None or off <= (1 if member.born else MOST_YEARS_OFF):
                    options.append(((MOST_YEARS_OFF if off is None else off, rank), key, member))
    claims = defaultdict(set)
    for merit, key, member in options:
        claims[merit, member.id].add(key)
    matches: dict[str, int] = {}
    taken = set()
    for merit, key, member in sorted(options, key=lambda option: option[0]):
        if (
            key not in matches
            and member.id not in taken
            and (len(claims[merit, member.id]) == 1 or not member.best_face)
        ):
            matches[key] = member.id
            taken.add(member.id)
    return matches
