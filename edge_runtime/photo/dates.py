"""Find out when a photo was taken. An unknown date is better than a false one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from PIL.ExifTags import Base

from edge_runtime.photo.named_dates import file_date, folder_date, iso_date
from edge_runtime.photo.sidecars import takeout_time, xmp_sidecar

DateSource = Literal["exif", "video", "xmp", "takeout", "file name", "folder name"]
Tags = Mapping[int, object]  # EXIF values, by the number of their tag.

# Dates are compared as ISO 8601 text, which sorts in the order of time.
FIRST_PHOTO_YEAR = "1826"  # No photograph is older.
FIRST_DIGITAL_YEAR = "1995"  # Before this, no consumer camera or scanner wrote tags.
# Makes, models and programs whose date is that of the scanning, not of the scene.
SCANNER = re.compile(
    r"scan|perfection|fastfoto|epson.*\b(gt|ff|ds|xp|wf|et)-?\d|noritsu|frontier|\bsp-?[23]000|plustek|opticfilm|pakon"
    r"|\bls-\d|(office|desk|laser)jet|\benvy\b|\b(mfc|dcp)-|pixma|\b(mg|mp|mx|ts|tr)\d+ series|silverfast",
    re.IGNORECASE,
)
SCANNER_FILE_SOURCES = (1, 2, b"\1", b"\2")  # EXIF's codes for a film scanner and a print scanner.
# Where clocks start, and a date that many Android phones write in place of the time.
EPOCHS = ("1904-01-01", "1969-12-31", "1970-01-01", "1980-01-01", "2000-01-01", "2002-12-08T12:00:00")
# A year, and then as much of the month, day, hour, minute and second as is given.
TIMESTAMP = re.compile(r"\s*(\d{4})(?:[-:/.](\d\d?)(?:[-:/.](\d\d?)(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?)?)?)?(?!\d)")


@dataclass(frozen=True)
class Taken:
    """Holds the date of a photo, and where that date was found."""

    date: str  # ISO 8601, as exact as is known: 1987, 1987-06, 1987-06-21 or 1987-06-21T14:03:09.
    source: DateSource


def fractional_year(date: str) -> float:
    """Convert an ISO date to years, at the middle of its year, month or day: "1987" is 1987.5."""
    year, *month_and_day = map(int, date[:10].split("-"))
    if not month_and_day:
        return year + 0.5
    month, *day = month_and_day
    share_of_month = (day[0] - 0.5) / 31 if day else 0.5
    return year + (month - 1 + share_of_month) / 12


def parse_date(value: object) -> str | None:
    """Read the date at the start of a tag's value, as ISO 8601. Return None if there is none."""
    found = TIMESTAMP.match(value.decode("latin-1") if isinstance(value, bytes) else str(value))
    return iso_date(*found.groups()) if found else None


def when_taken(path: Path, tags: Tags, xmp: bytes = b"", source: DateSource = "exif") -> Taken | None:
    """Return the first believable date of a file: from its tags, XMP, Google Takeout, its name or its folder.

    `xmp` is the packet inside the file, and `source` names the origin of `tags`.
    """
    original = parse_date(tags.get(Base.DateTimeOriginal))
    digitized = parse_date(tags.get(Base.DateTimeDigitized))
    camera_date = original or (digitized if Base.ExposureTime in tags else None)
    scanned = _is_scanned(tags)

    # A day that is known to be false stays so where other tools have copied it.
    false_days = set()
    scan_date = (digitized or original or parse_date(tags.get(Base.DateTime))) if scanned else None
    if scan_date and scan_date >= FIRST_DIGITAL_YEAR:
        false_days.add(scan_date[:10])
    if camera_date and _is_clock_reset(camera_date, tags):
        false_days.add(camera_date[:10])

    def candidates() -> Iterator[tuple[str | None, DateSource]]:
        yield camera_date, source
        for date in _xmp_dates([xmp_sidecar(path), xmp], scanned):
            yield date, "xmp"
        yield parse_date(takeout_time(path)), "takeout"
        yield file_date(path), "file name"
        yield folder_date(path.absolute().parent), "folder name"

    tomorrow = (datetime.now() + timedelta(days=1)).isoformat()
    for date, origin in candidates():
        if not date or date[:10] in false_days or date.startswith(EPOCHS):
            continue
        if FIRST_PHOTO_YEAR <= date <= tomorrow:
            return Taken(date, origin)
    return None


def _is_scanned(tags: Tags) -> bool:
    maker = " ".join(str(tags.get(tag, "")) for tag in (Base.Make, Base.Model, Base.Software))
    return bool(SCANNER.search(maker)) or tags.get(Base.FileSource) in SCANNER_FILE_SOURCES


def _xmp_dates(packets: list[bytes], scanned: bool) -> Iterator[str | None]:
    """Yield the dates in XMP packets, the most trusted field first. A search by pattern spares the XML parser."""
    fields = [b"DateTimeOriginal", b"DateCreated"]
    if not scanned:
        fields.append(b"CreateDate")  # In a scan, this is when the file was made.
    for field in fields:
        pattern = rb"[<\s](?:exif|photoshop|x[am]p):" + field + rb"""(?:\s*=\s*["']|>)([^"'<]+)"""
        for packet in packets:
            if found := re.search(pattern, packet):
                yield parse_date(found[1])


def _is_clock_reset(date: str, tags: Tags) -> bool:
    """Tell whether a date comes from a camera that lost its clock, and started again at some New Year."""
    if date < FIRST_DIGITAL_YEAR:  # Either a camera's clock was wrong, or a person typed the date.
        return date.startswith(("1970-01", "1980-01")) and Base.ExposureTime in tags
    after_year = date[4:]
    if after_year == "-01-01T00:00:00":
        return True
    # A camera that knows its time zone or its place also knows the time.
    synchronised = Base.OffsetTimeOriginal in tags or isinstance(tags.get(Base.GPSInfo), tuple)
    return after_year.startswith(("-01-01T00", "-01-01T12:00")) and not synchronised
