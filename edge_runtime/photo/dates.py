"""When a photo was taken. An unknown date is better than a false one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from PIL.ExifTags import Base

from edge_runtime.photo.named_dates import file_date, folder_date, iso
from edge_runtime.photo.sidecars import takeout_time, xmp_sidecar

Source = Literal["exif", "video", "xmp", "takeout", "file name", "folder name"]
Tags = Mapping[int, object]

FIRST_PHOTO, FIRST_DIGITAL = "1826", "1995"
SCANNER = re.compile(
    r"scan|perfection|fastfoto|epson.*\b(gt|ff|ds|xp|wf|et)-?\d|noritsu|frontier|\bsp-?[23]000|plustek|opticfilm|pakon"
    r"|\bls-\d|(office|desk|laser)jet|\benvy\b|\b(mfc|dcp)-|pixma|\b(mg|mp|mx|ts|tr)\d+ series|silverfast",
    re.IGNORECASE,
)
# Where clocks start, and a date that many Android phones write in place of the time.
EPOCHS = ("1904-01-01", "1969-12-31", "1970-01-01", "1980-01-01", "2000-01-01", "2002-12-08T12:00:00")
TIMESTAMP = re.compile(r"\s*(\d{4})(?:[-:/.](\d\d?)(?:[-:/.](\d\d?)(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?)?)?)?(?!\d)")


@dataclass(frozen=True)
class Taken:
    date: str  # ISO 8601, as exact as is known: 1987, 1987-06, 1987-06-21 or 1987-06-21T14:03:09
    source: Source


def fractional_year(date: str) -> float:
    """The middle of the year, month or day."""
    year, month, day = [*map(int, date[:10].split("-")), 0, 0][:3]
    return year + ((month - 1 + ((day - 0.5) / 31 if day else 0.5)) / 12 if month else 0.5)


def when_taken(path: Path, tags: Tags, xmp: bytes = b"", source: Source = "exif") -> Taken | None:
    """The first date that can be believed. `source` names the origin of `tags`."""
    original, digitized = (parse_date(tags.get(tag)) for tag in (Base.DateTimeOriginal, Base.DateTimeDigitized))
    maker = " ".join(str(tags.get(tag, "")) for tag in (Base.Make, Base.Model, Base.Software))
    scanned = bool(SCANNER.search(maker)) or tags.get(Base.FileSource) in (1, 2, b"\1", b"\2")
    own = original or (digitized if Base.ExposureTime in tags else None)
    # A day known to be false stays so where other tools have copied it.
    scan = (digitized or original or parse_date(tags.get(Base.DateTime))) if scanned else None
    false_days = {scan[:10]} if scan and scan >= FIRST_DIGITAL else set()
    if own and _is_reset(own, tags):
        false_days.add(own[:10])

    def candidates() -> Iterator[tuple[str | None, Source]]:
        yield own, source
        packets = (xmp_sidecar(path), xmp)
        for field in (b"DateTimeOriginal", b"DateCreated", *([] if scanned else [b"CreateDate"])):
            for packet in packets:
                found = re.search(
                    rb"[<\s](?:exif|photoshop|x[am]p):" + field + rb"""(?:\s*=\s*["']|>)([^"'<]+)""", packet
                )
                yield parse_date(found and found[1]), "xmp"
        yield parse_date(takeout_time(path)), "takeout"
        yield file_date(path), "file name"
        yield folder_date(path.absolute().parent), "folder name"

    tomorrow = (datetime.now() + timedelta(days=1)).isoformat()
    for date, origin in candidates():
        if date and FIRST_PHOTO <= date <= tomorrow and date[:10] not in false_days and not date.startswith(EPOCHS):
            return Taken(date, origin)
    return None


def _is_reset(date: str, tags: Tags) -> bool:
    """A camera that lost its clock starts again at some New Year. One that knows its zone or place did not."""
    if date < FIRST_DIGITAL:  # no camera wrote tags then, so either its clock was wrong or a person typed the date
        return date.startswith(("1970-01", "1980-01")) and Base.ExposureTime in tags
    synchronised = Base.OffsetTimeOriginal in tags or isinstance(tags.get(Base.GPSInfo), tuple)
    return date[4:] == "-01-01T00:00:00" or (date[4:].startswith(("-01-01T00", "-01-01T12:00")) and not synchronised)


def parse_date(value: object) -> str | None:
    found = TIMESTAMP.match(value.decode("latin-1") if isinstance(value, bytes) else str(value))
    return found and iso(*found.groups())
