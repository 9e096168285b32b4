"""Write faces as a CSV table."""

import csv
import io
from collections.abc import Iterable

from edge_runtime.album.records import StoredFace

COLUMNS = ("id", "photo", "x1", "y1", "x2", "y2", "person", "name", "age", "gender", "taken")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # A spreadsheet would run a cell that starts with one of these.


def encode_csv(faces: Iterable[StoredFace]) -> bytes:
    """Return a file with a row for each face. It starts with a byte order mark, by which spreadsheets know UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for face in faces:
        x1, y1, x2, y2 = map(round, face.box)
        cells = (
            face.id,
            face.photo,
            x1,
            y1,
            x2,
            y2,
            face.person,
            face.name,
            round(face.age, 1),
            face.gender,
            face.taken,
        )
        writer.writerow(map(_escape_formula, cells))
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
