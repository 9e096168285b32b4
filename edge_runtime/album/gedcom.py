"""Names, births and confirmed relations, to and from genealogy programs."""

import codecs
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge_runtime.album.families import Member
from edge_runtime.album.names import is_name, tidied
from edge_runtime.album.relations import PARENTS, Relation
from edge_runtime.errors import KinlensError
from edge_runtime.photo.named_dates import iso_date

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
PEDIGREES = {"parent": "birth", "adoptive-parent": "adopted", "step-parent": "step"}
MOST_BYTES = 50_000_000


@dataclass(frozen=True)
class Individual:
    names: list[str]  # the one to show, then other ways in which they may be called
    born: str | None
    gender: str | None


def write(members: Mapping[int, Member], relations: Sequence[Relation]) -> str:
    """GEDCOM 5.5.1, of everyone who has a name or a confirmed relation."""
    relations = [each for each in relations if each.kind and {each.first, each.second} <= members.keys()]
    homes: dict[tuple[tuple[int, ...], int], dict[int, str]] = {}  # by its adults: the children, and how they belong
    parents = defaultdict(list)
    for first, kind, second in relations:
        if kind in PARENTS:
            parents[second, kind].append(first)
        elif kind == "partner":
            homes.setdefault((tuple(sorted((first, second))), 0), {})
        else:
            homes[(), len(homes)] = dict.fromkeys((first, second), "birth")
    for (child, kind), adults in parents.items():
        for start in range(0, len(adults), 2):
            homes.setdefault((tuple(sorted(adults[start : start + 2])), 0), {})[child] = PEDIGREES[kind]
    ties, records = defaultdict(list), []
    for number, ((couple, _), children) in enumerate(homes.items(), 1):
        order = sorted(couple, key=lambda adult: members[adult].gender != "male")
        roles = ["WIFE"] if [members[adult].gender for adult in order] == ["female"] else ["HUSB", "WIFE"]
        records += [f"0 @F{number}@ FAM", *(f"1 {role} @I{adult}@" for role, adult in zip(roles, order, strict=False))]
        records += [f"1 CHIL @I{child}@" for child in children]
        for adult in couple:
            ties[adult].append(f"1 FAMS @F{number}@")
        for child, pedigree in children.items():
            ties[child] += [f"1 FAMC @F{number}@", f"2 PEDI {pedigree}"]
    from importlib.metadata import version  # slow to load

    lines = ["0 HEAD", "1 SOUR kinlens", f"2 VERS {version('kinlens')}", "1 SUBM @S1@", "1 GEDC", "2 VERS 5.5.1"]
    lines += ["2 FORM LINEAGE-LINKED", "1 CHAR UTF-8", "0 @S1@ SUBM", "1 NAME kinlens"]
    for member in members.values():
        if member.name or member.id in ties:
            lines += [*_individual(member), *ties[member.id]]
    return "\r\n".join([*lines, *records, "0 TRLR", ""])


def _individual(member: Member) -> Iterator[str]:
    """A name's last word is taken for the surname. A slash or an at sign of its own must not pass for syntax."""
    *given, last = member.title.replace("/", "\u2215").replace("@", "@@").split(" ")
    yield f"0 @I{member.id}@ INDI"
    yield f"1 NAME {' '.join(given)} /{last}/" if given and member.name else f"1 NAME {' '.join([*given, last])}"
    yield f"1 SEX {(member.gender or 'unknown')[0].upper()}"
    if member.born:
        year, *rest = map(int, member.born.split("-"))
        parts = [*rest[1:], *(MONTHS[month - 1] for month in rest[:1]), year]
        yield from ("1 BIRT", f"2 DATE {' '.join(map(str, parts))}")
    elif member.birth_year:
        yield from ("1 BIRT", f"2 DATE EST {member.birth_year}")


def read(path: Path) -> tuple[dict[str, Individual], list[tuple[str, str, str]]]:
    """The people by their ids in the file, and their relations."""
    from ged4py.parser import GedcomReader

    if path.stat().st_size > MOST_BYTES:
        raise KinlensError(f"{path}: larger than the limit of {MOST_BYTES // 10**6} MB")
    content = path.read_bytes()
    try:
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # which the parser does not read
            content = content.decode("utf-16").replace("CHAR UNICODE", "CHAR UTF-8").encode("utf-8-sig")
        with GedcomReader(
            io.BytesIO(b"\n".join(line for line in content.splitlines() if line.strip()) + b"\n")
        ) as reader:
            records = {each.xref_id or "": each for each in reader.records0("INDI")}
            relations = [each for family in reader.records0("FAM") for each in _relations(family, records)]
            return {key: _person(record) for key, record in records.items()}, relations
    except Exception as error:  # the parser raises many kinds for damaged data
        raise KinlensError(
            f"{path}: not a GEDCOM file that can be read ({' '.join(str(error).split())[:120]})"
        ) from error


def _person(record: Any) -> Individual:
    names = []
    for name in record.sub_tags("NAME"):
        given, surname, suffix, *_ = name.value
        firsts = (name.sub_tag_value("NICK"), given.partition(" ")[0])
        names += [
            f"{given} {surname} {suffix}",
            f"{given} {surname}",
            *(f"{each} {surname}" for each in firsts if each),
        ]
    names = [tidied(name.replace("@@", "@").replace("\u2215", "/")) for name in names]
    date, born = getattr(record.sub_tag_value("BIRT/DATE"), "date", None), None
    if date and record.sub_tag_value("BIRT/DATE").kind.name == "SIMPLE" and date.calendar.name == "GREGORIAN":
        born = iso_date(*(str(part) if part else None for part in (date.year, date.month_num, date.day)))
    gender = {"M": "male", "F": "female"}.get(str(record.sex).upper()[:1])
    return Individual(list(filter(is_name, dict.fromkeys(names))), born, gender)


def _relations(family: Any, people: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Programs say how a child belongs on the child's side, or in the family for each parent."""
    adults, children = (
        [e for e in family.sub_tags(*tags, follow=False) if e.value in people] for tags in (("HUSB", "WIFE"), ("CHIL",))
    )
    if len(adults) == 2:
        yield adults[0].value, "partner", adults[1].value
    for child in children:
        record = people[child.value]
        ties = [each for each in record.sub_tags("FAMC", follow=False) if each.value == family.xref_id]
        adoptions = [each for each in record.sub_tags("ADOP/FAMC", follow=False) if each.value == family.xref_id]
        for adult in adults:
            tag = "_FREL" if adult.tag == "HUSB" else "_MREL"
            words = [child.sub_tag_value(tag), *(tie.sub_tag_value(each) for tie in ties for each in (tag, "PEDI"))]
            words += ["adopted" for each in adoptions if each.sub_tag_value("ADOP") in (None, "BOTH", adult.tag)]
            how = " ".join(filter(None, words)).lower()
            others = any(word in how for word in ("step", "foster", "guardian", "other"))
            yield (
                adult.value,
                "adoptive-parent" if "adopt" in how else "step-parent" if others else "parent",
                child.value,
            )
        if not adults and child is not children[0]:
            yield children[0].value, "sibling", child.value
