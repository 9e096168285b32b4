"""Scans that are killed, run out of disk, or meet."""

import subprocess
import sys

import pytest

from edge_runtime import Library, LibraryError, organize
from tests.helpers import example

# It dies as it is about to run its Nth statement that writes.
DYING = """
import itertools, os, sys
from edge_runtime import Library, organize
library, count = Library(sys.argv[2]), itertools.count(1)
library.database._connection.set_trace_callback(
    lambda sql: sql.startswith("SELECT") or next(count) == int(sys.argv[3]) and os._exit(9)
)
organize(sys.argv[1], library)
"""


def contents(path):
    with Library(path) as library:
        return library.faces(), library.people(), library.questions()


@pytest.fixture
def changed(album, tmp_path):
    """A library whose folder has since seen a move, an edit, a deletion and new photos."""
    for name in ("obama-congress", "hopper"):
        (album / f"{name}.jpg").unlink()
    with Library(tmp_path / "start.db") as library:
        organize(album, library)
        library.name(1, "Joe")
    (album / "collins.jpg").rename(album / "moved.jpg")
    (album / "obama-blue-room.jpg").unlink()
    for name in ("biden", "obama-congress", "hopper"):
        example(name).save(album / f"{name}.jpg")

    def copy(name):
        (tmp_path / name).write_bytes((tmp_path / "start.db").read_bytes())
        return tmp_path / name

    with Library(copy("whole.db")) as library:
        organize(album, library)
    return copy, contents(tmp_path / "whole.db")


def scan(album, library, last=0):
    return subprocess.Popen([sys.executable, "-c", DYING, album, library, str(last)])


def test_a_scan_killed_at_any_moment_is_finished_by_the_next(album, changed):
    (copy, wanted), last = changed, 1
    while (status := scan(album, path := copy(f"{last}.db"), last).wait()) == 9:
        with Library(path) as library:
            organize(album, library)
        assert contents(path) == wanted, last
        last += 7
    assert (status, last > 50) == (0, True)


def test_two_scans_at_once(album, changed):
    copy, wanted = changed
    path = copy("shared.db")
    assert ([each.wait() for each in [scan(album, path), scan(album, path)]], contents(path)) == ([0, 0], wanted)


def test_a_full_disk_loses_nothing(album, changed):
    copy, wanted = changed
    with Library(path := copy("full.db")) as library:
        library.database.run("PRAGMA max_page_count = 1")
        with pytest.raises(LibraryError, match="disk is full"):
            organize(album, library)
    with Library(path) as library:
        assert library.person("Joe").photos == 1
        organize(album, library)
    assert contents(path) == wanted
