"""Pieces of SQL, and the encodings of columns, that several queries share."""

import json
from collections.abc import Iterable

import numpy as np

from edge_runtime.arrays import Floats

# Each face, with its photo and its person if it has one.
FACES = "faces JOIN photos ON photos.id = photo LEFT JOIN people ON people.id = person"
# A face is shown unless its file is gone, or it was rejected or forgotten.
SHOWN = "path IS NOT NULL AND state IS NULL"
# A face's age is the network's estimate, unless both the birth and the photo's date are known.
AGE = "max(iif(born IS NULL OR year IS NULL, age, year - fractional_year(born)), 0)"
# The column `time` says where in its file a face is. In a video, which has no width, that is the second. In a photo it
# is the page, and NULL for the first.
SECONDS = "iif(width IS NULL, time, NULL)"
PAGE_NUMBER = "iif(width IS NULL OR time IS NULL, 1, CAST(time AS INTEGER))"
# The user has said something of this face, which would be lost with it.
CORRECTED = """(
    state NOT NULL OR person IN (SELECT id FROM people WHERE kept) OR faces.id IN (SELECT face FROM refusals)
)"""
# This takes one `id_list`. SQLite limits the number of parameters, but not the length of one.
IN_LIST = "IN (SELECT value FROM json_each(?))"
PAGE = "LIMIT ifnull(?, -1) OFFSET ?"  # This takes a limit, or None for all, and an offset.

EMBEDDING_DTYPE = "<f2"  # Half precision is still finer than the int8 output that it holds.
LANDMARK_DTYPE = "<f4"


def id_list(ids: Iterable[int]) -> str:
    """Encode ids as the parameter of `IN_LIST`."""
    return json.dumps(list(map(int, ids)))


def assignments(columns: Iterable[str]) -> str:
    """Return the clause after SET, with a parameter for each column."""
    return ", ".join(f"{column} = ?" for column in columns)


def decode_embedding(blob: bytes) -> Floats:
    """Read the column `identity` or `kinship`."""
    return np.frombuffer(blob, EMBEDDING_DTYPE)


def decode_landmarks(blob: bytes) -> Floats:
    """Read the column `landmarks`, in shape (5, 2)."""
    return np.frombuffer(blob, LANDMARK_DTYPE).reshape(-1, 2)
