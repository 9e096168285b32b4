import shutil
import sqlite3
from contextlib import closing

import pytest

from edge_runtime import Library, LibraryError, organize
from edge_runtime.album.store.migrations import MIGRATIONS
from tests.helpers import ALBUM, ROOT


def test_other_files_are_left_untouched(tmp_path):
    (tmp_path / "text").write_text("not a database" * 99)
    with Library(tmp_path / "newer") as newer:
        newer.database.run("PRAGMA user_version = 99")
    with closing(sqlite3.connect(tmp_path / "foreign")) as foreign:
        foreign.execute("CREATE TABLE notes (text)")
    for name, fault in (("text", "not a database"), ("newer", "newer kinlens"), ("foreign", "not a kinlens library")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(LibraryError, match=fault):
            Library(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("format", range(1, len(MIGRATIONS) + 1))
def test_a_stored_library_of_each_format_opens_whole(format, tmp_path, analyzer):
    with Library(shutil.copy(ROOT / f"tests/libraries/format-{format}.db", tmp_path)) as library:

        def contents():
            return [(face.id, face.person, face.name, face.taken) for face in library.faces() if face.person]

        before = contents()
        assert [person.name for person in library.people()].count("Grace Hopper") == 1
        assert library.person("barack obama").photos == (3 if format == 1 else 2)
        organize(ALBUM, library)  # the photos are elsewhere now, and the model may be newer
        assert [face for face in contents() if face in before] == before
        assert {row["model"] for row in library.database.run("SELECT model FROM faces")} == {analyzer.spec.id}
        assert all(face.photo.startswith(str(ALBUM)) for face in library.faces())
        if format > 1:
            assert (library.undo(), library.person("Barack Obama").born) == (
                "take faces from their person",
                "1961-08-04",
            )
