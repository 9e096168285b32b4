from typing import NamedTuple

import pytest

from edge_runtime import LibraryError


class Pair(NamedTuple):
    first: int
    second: int


def test_records_are_filled_by_name_and_not_by_position(made):
    rows = made.library.database.records(Pair, "SELECT 0 AS unused, 2 AS second, 1 AS first")
    assert list(rows) == [Pair(first=1, second=2)]


def test_a_failed_query_for_records_is_a_library_error(made):
    with pytest.raises(LibraryError, match="no such table"):
        list(made.library.database.records(Pair, "SELECT * FROM nowhere"))
