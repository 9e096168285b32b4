"""Write names, births and confirmed relations as GEDCOM 5.5.1, for genealogy programs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edge_runtime.album.exchange.gedcom_names import escape_name
from edge_runtime.album.records import Member, Relation

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
PEDIGREES = {"parent": "birth", "adoptive-parent": "adopted", "step-parent": "step"}  # By the kind of parent.


class Gedcom(NamedTuple):
    """Holds an encoded file."""

    content: bytes
    individuals: int  # How many people it has.


@dataclass
class Household:
    """Stands for one FAM record: up to two adults, and the pedigree of each child."""

    adults: tuple[int, ...]
    children: dict[int, str] = field(default_factory=dict)


def encode_gedcom(members: Mapping[int, Member], relations: Sequence[Relation]) -> Gedcom:
    """Write everyone who has a name or a confirmed relation. The `relations` must all be among `members`."""
    family_lines = []
    family_pointers = defaultdict(list)  # The lines by which each person refers to their households.
    for number, household in enumerate(_households(relations), 1):
        family_lines.append(f"0 @F{number}@ FAM")
        family_lines += _spouse_lines([members[adult] for adult in household.adults])
        for adult in household.adults:
            family_pointers[adult].append(f"1 FAMS @F{number}@")
        for child, pedigree in household.children.items():
            family_lines.append(f"1 CHIL @I{child}@")
            family_pointers[child] += [f"1 FAMC @F{number}@", f"2 PEDI {pedigree}"]

    individuals = [member for member in members.values() if member.name or member.id in family_pointers]
    lines = _header_lines()
    for member in individuals:
        lines += _individual_lines(member)
        lines += family_pointers[member.id]
    lines += family_lines
    lines.append("0 TRLR")
    return Gedcom("".join(f"{line}\r\n" for line in lines).encode("utf-8-sig"), len(individuals))


def _households(relations: Sequence[Relation]) -> list[Household]:
    """Gather relations between two people into households, which is the only way that GEDCOM has to state them."""
    households: list[Household] = []
    by_adults: dict[tuple[int, ...], Household] = {}

    def household_of(adults: Sequence[int]) -> Household:
        key = tuple(sorted(adults))
        if key not in by_adults:
            by_adults[key] = Household(key)
            households.append(by_adults[key])
        return by_adults[key]

    parents = defaultdict(list)
    for first, kind, second in relations:
        if kind in PEDIGREES:
            parents[second, PEDIGREES[kind]].append(first)
        elif kind == "partner":
            household_of([first, second])
        elif kind == "sibling":
            households.append(Household(adults=(), children={first: "birth", second: "birth"}))
    for (child, pedigree), adults in parents.items():
        for start in range(0, len(adults), 2):
            household_of(adults[start : start + 2]).children[child] = pedigree
    return households


def _header_lines() -> list[str]:
    from importlib.metadata import version  # It is slow to import.

    return [
        "0 HEAD",
        "1 SOUR kinlens",
        f"2 VERS {version('kinlens')}",
        "1 SUBM @S1@",
        "1 GEDC",
        "2 VERS 5.5.1",
        "2 FORM LINEAGE-LINKED",
        "1 CHAR UTF-8",
        "0 @S1@ SUBM",
        "1 NAME kinlens",
    ]


def _spouse_lines(adults: list[Member]) -> list[str]:
    """Fill the roles HUSB and WIFE. The format has only these, so two men or two women take one each."""
    men_first = sorted(adults, key=lambda adult: adult.gender != "male")
    roles = ["WIFE"] if [adult.gender for adult in adults] == ["female"] else ["HUSB", "WIFE"]
    return [f"1 {role} @I{adult.id}@" for role, adult in zip(roles, men_first, strict=False)]


def _individual_lines(member: Member) -> Iterator[str]:
    yield f"0 @I{member.id}@ INDI"
    name = escape_name(member.title)
    given, _, surname = name.rpartition(" ")  # A name's last word is taken for the surname.
    yield f"1 NAME {given} /{surname}/" if given and member.name else f"1 NAME {name}"
    yield f"1 SEX {(member.gender or 'unknown')[0].upper()}"
    if member.born or member.birth_year:
        yield "1 BIRT"
        yield f"2 DATE {_date(member.born)}" if member.born else f"2 DATE EST {member.birth_year}"


def _date(iso_date: str) -> str:
    """Convert 1987-06-21 to "21 JUN 1987", as far as it is given."""
    year, *month_and_day = map(int, iso_date.split("-"))
    if not month_and_day:
        return str(year)
    month, *day = month_and_day
    return " ".join(map(str, [*day, MONTHS[month - 1], year]))
