"""Read dates from the names of files and folders."""

import re
from datetime import datetime
from pathlib import Path

YEAR = r"((?:18|19|20)\d\d)"
TIME = r"(?:\D?| at )(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)\d{0,3}"
# 2015-06-21 or 20150621_140309, but not such digits inside a hash.
YEAR_FIRST = re.compile(rf"(?<![\da-f]){YEAR}([-_. ]?)(\d\d)\2(\d\d)(?:{TIME})?(?![\da-f@])")
YEAR_LAST = re.compile(rf"(?<!\d)(\d\d?)([-_.])(\d\d?)\2{YEAR}(?!\d)")  # 21.6.2015 or 6-21-2015.
YEAR_AND_MONTH = re.compile(rf"(?<![^\W_]){YEAR}[-_.](\d\d)(?![^\W_])")
LONE_YEAR = re.compile(rf"(?<![^\W_]){YEAR}(?![^\W_])")
# The number in IMG_1987 is a camera's counter.
CAMERA_WORDS = r"(?i:img|dsc.?|cimg|pict?|imag|gopr|photo|foto|image|picture|bild|vid|mov|mvi)"
COUNTER = re.compile(rf"({CAMERA_WORDS}[\W_]+|[A-Z_]{{1,4}}_|\d+[-_])\d{{4}}(?!\d)|\d{{4}}( ?\(\d+\))?$")
# The date in "Scans 2019" is not when the photos were taken.
NOT_TAKEN = re.compile(r"scan|screen ?shot|backup|export|import|download|upload|takeout|recovered|digiti[sz]", re.I)
ISO_LENGTHS = {1: len("1987"), 2: len("1987-06"), 3: len("1987-06-21")}  # By the number of parts that are known.


def iso_date(*parts: str | None) -> str | None:
    """Join a year, month, day and time, as far as they are given. Return None if there is no such date."""
    numbers = [int(part) for part in parts if part is not None]
    padded = numbers + [1] * (3 - len(numbers))  # A missing month or day is checked as the first.
    try:
        text = datetime(*padded).isoformat()  # type: ignore[arg-type]
    except ValueError:
        return None
    return text[: ISO_LENGTHS.get(len(numbers))]


def file_date(path: Path) -> str | None:
    """Return the ISO date in a file's name, if it has one."""
    name = path.stem
    if NOT_TAKEN.search(name):
        return None
    if date := _full_date(name):
        return date
    return None if COUNTER.match(name) else _year_or_month(name)


def folder_date(folder: Path) -> str | None:
    """Return the ISO date in a folder's own name, or in a layout such as 2015/06/21 or 2015/Holiday."""
    if NOT_TAKEN.search(folder.name):
        return None
    if layout := re.search(rf"/{YEAR}/(\d\d)(?:/(\d\d))?$", folder.as_posix()):
        return iso_date(*layout.groups())
    if LONE_YEAR.search(folder.name) or YEAR_FIRST.search(folder.name):
        return _full_date(folder.name) or _year_or_month(folder.name)
    return folder.parent.name if re.fullmatch(YEAR, folder.parent.name) else None


def _full_date(name: str) -> str | None:
    """Find a date with a day. If its day and month could be either way round, return only the year."""
    if found := YEAR_FIRST.search(name):
        year, _, month, day, *time = found.groups()
        return iso_date(year, month, day, *time) or iso_date(year, month, day)
    if found := YEAR_LAST.search(name):
        first, _, second, year = found.groups()
        readings = {iso_date(year, first, second), iso_date(year, second, first)} - {None}
        return year if len(readings) > 1 else next(iter(readings), None)
    return None


def _year_or_month(name: str) -> str | None:
    years = set(LONE_YEAR.findall(name))
    if len(years) != 1:  # The name has no year, or a span of years.
        return None
    month = YEAR_AND_MONTH.search(name)
    return iso_date(*month.groups()) if month else years.pop()
