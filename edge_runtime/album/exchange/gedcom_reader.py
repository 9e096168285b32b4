"""Read names, births and relations from a GEDCOM file, as genealogy programs really save them."""

import codecs
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from edge_runtime.album.exchange.gedcom_names import unescape_name
from edge_runtime.album.names import is_name, normalise_name
from edge_runtime.album.records import MAX_GEDCOM_BYTES
from edge_runtime.errors import KinlensError, one_line
from edge_runtime.photo.named_dates import iso_date

GENDER_OF_SEX = {"M": "male", "F": "female"}
STEP_WORDS = ("step", "foster", "guardian", "other")  # Programs' words for a parent neither by birth nor by adoption.
MAX_REASON_LENGTH = 120  # The parser's message may quote a whole line of a file that is not text.


@dataclass(frozen=True)
class Individual:
    """Holds one person of a file."""

    names: list[str]  # The one to show, and then other ways in which they may be called.
    born: str | None  # An ISO date, if the file gives one that is not approximate.
    gender: str | None


class FileRelation(NamedTuple):
    """Says that `first` is the `kind` of `second`, by their ids in the file."""

    first: str
    kind: str
    second: str


def read_gedcom(path: Path) -> tuple[dict[str, Individual], list[FileRelation]]:
    """Return the people of a file by their ids there, and their relations."""
    from ged4py.parser import GedcomReader  # It is slow to import.

    if path.stat().st_size > MAX_GEDCOM_BYTES:
        raise KinlensError(f"{path}: larger than the limit of {MAX_GEDCOM_BYTES // 10**6} MB")
    content = path.read_bytes()
    try:
        with GedcomReader(io.BytesIO(_tidied(content))) as reader:
            records = {record.xref_id or "": record for record in reader.records0("INDI")}
            relations = [each for family in reader.records0("FAM") for each in _relations(family, records)]
            return {key: _individual(record) for key, record in records.items()}, relations
    except Exception as error:  # The parser raises many kinds for damaged data.
        reason = one_line(error)[:MAX_REASON_LENGTH]
        raise KinlensError(f"{path}: not a GEDCOM file that can be read ({reason})") from error


def _tidied(content: bytes) -> bytes:
    """Remove what the parser cannot read: UTF-16, blank lines and odd line ends."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16").replace("CHAR UNICODE", "CHAR UTF-8").encode("utf-8-sig")
    return b"\n".join(line for line in content.splitlines() if line.strip()) + b"\n"


def _individual(record: Any) -> Individual:
    return Individual(_names(record), _birth(record), GENDER_OF_SEX.get(str(record.sex).upper()[:1]))


def _names(record: Any) -> list[str]:
    """List each name in full, without its suffix, with its nickname, and with only its first given name."""
    names = []
    for name in record.sub_tags("NAME"):
        given, surname, suffix, *_ = name.value
        names += [f"{given} {surname} {suffix}", f"{given} {surname}"]
        short_forms = (name.sub_tag_value("NICK"), given.partition(" ")[0])
        names += [f"{short} {surname}" for short in short_forms if short]
    distinct = dict.fromkeys(normalise_name(unescape_name(name)) for name in names)
    return list(filter(is_name, distinct))


def _birth(record: Any) -> str | None:
    value = record.sub_tag_value("BIRT/DATE")
    date = getattr(value, "date", None)
    if not (date and value.kind.name == "SIMPLE" and date.calendar.name == "GREGORIAN"):
        return None
    year, month, day = (str(part) if part else None for part in (date.year, date.month_num, date.day))
    return iso_date(year, month, day)


def _relations(family: Any, people: Mapping[str, Any]) -> Iterator[FileRelation]:
    """Yield the relations in one FAM record. Its children are called siblings only if it has no adults."""
    adults = [pointer for pointer in family.sub_tags("HUSB", "WIFE", follow=False) if pointer.value in people]
    children = [pointer for pointer in family.sub_tags("CHIL", follow=False) if pointer.value in people]
    if len(adults) == 2:
        yield FileRelation(adults[0].value, "partner", adults[1].value)
    for child in children:
        for adult in adults:
            yield FileRelation(adult.value, _parent_kind(family, adult, child, people[child.value]), child.value)
        if not adults and child is not children[0]:
            yield FileRelation(children[0].value, "sibling", child.value)


def _parent_kind(family: Any, adult: Any, child: Any, child_record: Any) -> str:
    """Tell how a child belongs to an adult. Programs say it in the child's own record, or in the family's pointer."""
    relation_tag = "_FREL" if adult.tag == "HUSB" else "_MREL"
    words = [child.sub_tag_value(relation_tag)]
    for pointer in child_record.sub_tags("FAMC", follow=False):
        if pointer.value == family.xref_id:
            words += [pointer.sub_tag_value(relation_tag), pointer.sub_tag_value("PEDI")]
    for adoption in child_record.sub_tags("ADOP/FAMC", follow=False):
        if adoption.value == family.xref_id and adoption.sub_tag_value("ADOP") in (None, "BOTH", adult.tag):
            words.append("adopted")
    text = " ".join(filter(None, words)).lower()
    if "adopt" in text:
        return "adoptive-parent"
    return "step-parent" if any(word in text for word in STEP_WORDS) else "parent"
