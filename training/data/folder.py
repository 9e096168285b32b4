"""A user's own photos, labelled in a spreadsheet."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from edge_runtime.errors import KinlensError
from training.data.datasets import DataSet, Relation, Sample

MAX_AGE = 125  # No one has lived longer, so a larger number is a slip.
COLUMNS = ("file", "age", "gender", "person", "family", "aligned")
GENDERS = {"": None, "f": False, "female": False, "m": True, "male": True}
ANSWERS = {"": False, "no": False, "false": False, "0": False, "yes": True, "true": True, "1": True}


def labelled_folder(root: Path) -> DataSet:
    """Read the folder's `labels.csv`. People who share a `family` are related by blood."""
    table = root / "labels.csv"
    samples = []
    for line, row in _rows(table):
        try:
            samples.append(_sample(root, row))
        except ValueError as error:
            raise KinlensError(f"{table}, line {line}: {error}") from error
    families: dict[str, set[str]] = {}
    for sample in samples:
        if sample.family and sample.person:
            families.setdefault(sample.family, set()).add(sample.person)
    relations = [Relation(*pair) for members in families.values() for pair in combinations(sorted(members), 2)]
    return DataSet(samples, "a labelled folder of the trainer's own", relations)


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row with its line number. The heading is the first line with a `file` cell."""
    try:
        text = table.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise KinlensError(f"{table} is not UTF-8: save it as CSV UTF-8") from error
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        lines = ([cell.strip() for cell in cells] for cells in reader)
        # With the wrong separator, a heading is one long cell.
        in_lower_case = ([cell.lower() for cell in cells] for cells in lines)
        heading = next((names for names in in_lower_case if "file" in names and len(names) > 1), None)
        if heading:
            break
    else:
        raise KinlensError(f"{table} needs a heading with `file` and any of {', '.join(COLUMNS[1:])}")
    for cells in filter(any, lines):
        if any(cells[len(heading) :]):
            raise KinlensError(f"{table}, line {reader.line_num}: more cells than the heading has")
        yield reader.line_num, dict.fromkeys(COLUMNS, "") | dict(zip(heading, cells, strict=False))


def _sample(root: Path, row: dict[str, str]) -> Sample:
    path = root / row["file"].replace("\\", "/")
    if not path.is_file():
        raise ValueError(f"no file {path}")
    for column, allowed in (("gender", GENDERS), ("aligned", ANSWERS)):
        if row[column].lower() not in allowed:
            raise ValueError(f"{column} is {row[column]!r}, not one of {', '.join(filter(None, allowed))}")
    person, family = (unicodedata.normalize("NFKC", row[column]).casefold() or None for column in ("person", "family"))
    return Sample(
        path,
        "aligned" if ANSWERS[row["aligned"].lower()] else "portrait",
        _age(row["age"]) if row["age"] else None,
        GENDERS[row["gender"].lower()],
        f"{family}/{person}" if family and person else person,
        family,
    )


def _age(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (age := float(text.replace(",", "."))) <= MAX_AGE:
            return age
    raise ValueError(f"age is {text!r}, not a number of years")
