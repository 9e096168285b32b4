"""Read the files that other tools keep beside a photo."""

import json
import os
import re
from datetime import datetime, timezone  # Chaquopy's Python 3.10 lacks `UTC`.
from pathlib import Path

SIDECAR_SUFFIXES = (".xmp", ".json")
MAX_SIDECAR_BYTES = 10_000_000  # Far above any real sidecar. It bounds the memory that a stray file can take.
TAKEOUT_NAME_LENGTH = 46  # Google cuts a sidecar's name here, before its number and ".json".
UPLOAD_TOLERANCE = 5  # Seconds. A time this close to the upload is only a copy of it.


def xmp_sidecar(photo: Path) -> bytes:
    """Return the content of a photo's XMP sidecar, or no bytes if it has none."""
    return _read_first(photo, xmp_names(photo))


def xmp_names(photo: Path) -> list[str]:
    """List the names that a photo's XMP sidecar may have, the preferred one first."""
    return [base + suffix for base in (photo.name, photo.stem) for suffix in (".xmp", ".XMP")]


def takeout_time(photo: Path) -> datetime | None:
    """Return when Google Takeout's sidecar says that a photo was taken, in UTC.

    For a photo that came without a date, Google records the upload instead, and that is left out.
    """
    # "a-edited.jpg" shares the sidecar of "a.jpg", and that of "a(1).jpg" is called "a.jpg(1).json".
    stem, number = re.findall(r"(?s)^(.*?)(?:-edited)?(\(\d+\))?$", photo.stem)[0]
    names = [
        f"{(name + ending)[:TAKEOUT_NAME_LENGTH]}{count}.json"
        for name, count in ((photo.name, ""), (stem + photo.suffix, number), (stem, number))
        for ending in (".supplemental-metadata", "")
    ]
    try:
        record = json.loads(_read_first(photo, names))
        taken = int(record["photoTakenTime"]["timestamp"])
        uploaded = int(record.get("creationTime", {}).get("timestamp", 0))
        if abs(taken - uploaded) <= UPLOAD_TOLERANCE:
            return None
        return datetime.fromtimestamp(taken, timezone.utc)  # noqa: UP017
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError, RecursionError):
        return None


def _read_first(photo: Path, names: list[str]) -> bytes:
    """Read the first of these files that lies beside the photo."""
    for path in map(photo.with_name, names):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with path.open("rb") as file:
                return file.read(MAX_SIDECAR_BYTES)
    return b""
