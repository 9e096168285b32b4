"""Dates in the names of files and folders."""

import re
from datetime import datetime
from pathlib import Path

YEAR = r"((?:18|19|20)\d\d)"
TIME = r"(?:\D?| at )(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)\d{0,3}"
FULL = re.compile(rf"(?<![\da-f]){YEAR}([-_. ]?)(\d\d)\2(\d\d)(?:{TIME})?(?![\da-f@])")  # not inside a hash
YEAR_LAST = re.compile(rf"(?<!\d)(\d\d?)([-_.])(\d\d?)\2{YEAR}(?!\d)")
MONTH = re.compile(rf"(?<![^\W_]){YEAR}[-_.](\d\d)(?![^\W_])")
LONE_YEAR = re.compile(rf"(?<![^\W_]){YEAR}(?![^\W_])")
# IMG_1987 is a camera's counter, and the date in "Scans 2019" is not when the photos were taken.
CAMERA_WORDS = r"(?i:img|dsc.?|cimg|pict?|imag|gopr|photo|foto|image|picture|bild|vid|mov|mvi)"
COUNTER = re.compile(rf"({CAMERA_WORDS}[\W_]+|[A-Z_]{{1,4}}_|\d+[-_])\d{{4}}(?!\d)|\d{{4}}( ?\(\d+\))?$")
NOT_TAKEN = re.compile(r"scan|screen ?shot|backup|export|import|download|upload|takeout|recovered|digiti[sz]", re.I)


def iso(*parts: str | None) -> str | None:
    """A year, month, day and time, as far as they are given. None if there is no such date."""
    numbers = [int(part) for part in parts if part is not None]
    year, month, day, *time = [*numbers, 1, 1][: max(len(numbers), 3)]
    try:
        text = datetime(year, month, day, *time).isoformat()  # type: ignore[arg-type]
    except ValueError:
        return None
    return text[: {1: 4, 2: 7, 3: 10}.get(len(numbers))]


def file_date(path: Path) -> str | None:
    name = path.stem
    return None if NOT_TAKEN.search(name) else _full_date(name) or (None if COUNTER.match(name) else _rough_date(name))


def folder_date(folder: Path) -> str | None:
    """From the folder's own name, or from a layout such as 2015/06/21 or 2015/Holiday."""
    if NOT_TAKEN.search(folder.name):
        return None
    if layout := re.search(rf"/{YEAR}/(\d\d)(?:/(\d\d))?$", folder.as_posix()):
        return iso(*layout.groups())
    if LONE_YEAR.search(folder.name) or FULL.search(folder.name):
        return _full_date(folder.name) or _rough_date(folder.name)
    return folder.parent.name if re.fullmatch(YEAR, folder.parent.name) else None


def _full_date(name: str) -> str | None:
    if found := FULL.search(name):
        year, _, month, day, *time = found.groups()
        return iso(year, month, day, *time) or iso(year, month, day)
    if found := YEAR_LAST.search(name):
        first, _, second, year = found.groups()
        readings = {iso(year, first, second), iso(year, second, first)} - {None}
        return year if len(readings) > 1 else next(iter(readings), None)
    return None


def _rough_date(name: str) -> str | None:
    years = set(LONE_YEAR.findall(name))
    if len(years) != 1:  # none, or a span of years
        return None
    month = MONTH.search(name)
    return iso(*month.groups()) if month else years.pop()
