"""The files that other tools keep beside a photo."""

import json
import os
import re
from datetime import datetime, timezone  # not `UTC`, which Chaquopy's Python 3.10 lacks
from pathlib import Path

SIDECAR_SUFFIXES = (".xmp", ".json")
MOST_BYTES = 10_000_000
TAKEOUT_NAME_LENGTH = 46  # Google cuts a sidecar's name here, before its number and ".json"


def xmp_sidecar(photo: Path) -> bytes:
    return _first(photo, xmp_names(photo))


def xmp_names(photo: Path) -> list[str]:
    return [base + suffix for base in (photo.name, photo.stem) for suffix in (".xmp", ".XMP")]


def takeout_time(photo: Path) -> datetime | None:
    """In UTC. For a photo that came without a date, Google records the upload, which is left out."""
    stem, number = re.findall(r"(?s)^(.*?)(?:-edited)?(\(\d+\))?$", photo.stem)[0]
    names = [
        f"{(name + ending)[:TAKEOUT_NAME_LENGTH]}{count}.json"
        for name, count in ((photo.name, ""), (stem + photo.suffix, number), (stem, number))
        for ending in (".supplemental-metadata", "")
    ]
    try:
        record = json.loads(_first(photo, names))
        taken = int(record["photoTakenTime"]["timestamp"])
        uploaded = int(record.get("creationTime", {}).get("timestamp", 0))
        return datetime.fromtimestamp(taken, timezone.utc) if abs(taken - uploaded) > 5 else None  # noqa: UP017
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError, RecursionError):
        return None


def _first(photo: Path, names: list[str]) -> bytes:
    for path in map(photo.with_name, names):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with path.open("rb") as file:
                return file.read(MOST_BYTES)
    return b""
