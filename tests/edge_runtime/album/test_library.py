import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime import Library, LibraryError, organize
from edge_runtime.album.store.migrations import MIGRATIONS
from tests.helpers import ALBUM, ROOT


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("library") / "new/library.db") as library:
        organize(ALBUM, library)
        yield library


def test_only_its_owner_can_read_it(library):
    assert library.path.stat().st_mode & 0o077 == 0


def test_each_embedding_names_its_model(library, analyzer):
    assert {row["model"] for row in library.database.run("SELECT model FROM faces")} == {analyzer.spec.id}


@given(st.text("abÉß李'\";%-()", min_size=1, max_size=30))
def test_a_name_stays_text(library, name):
    library.name(1, f" {name} ")
    assert library.faces(name.upper())[0].name == name


@pytest.mark.parametrize(
    ("person", "name"), [(99, "Ann"), (10**30, "Ann"), ("Nobody", "Ann"), (1, " "), (1, "a\x1b[2J")]
)
def test_wrong_names_and_people_are_refused(library, person, name):
    with pytest.raises(LibraryError):
        library.name(person, name)


def test_namesakes_need_an_id(library):
    for person in (2, 3):
        library.name(person, "John")
    with pytest.raises(LibraryError, match="ids 2, 3"):
        library.faces("john")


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


@pytest.mark.parametrize("first_use", ["families", "compare", "who", "organize"])
def test_a_released_library_comes_over_to_the_new_model_with_every_correction(first_use, tmp_path, analyzer):
    def said(library):
        queries = (
            "SELECT id, name, hidden, born, gender FROM people WHERE kept",
            "SELECT faces.id, person FROM faces JOIN people ON people.id = person WHERE kept",
            "SELECT id, placed, state FROM faces",
            "SELECT * FROM refusals",
            "SELECT * FROM relations",
            "SELECT * FROM history",
        )
        return [list(map(tuple, library.database.run(query))) for query in queries]

    def models(library):
        return set(library.database.column("SELECT model FROM faces"))

    with Library(shutil.copy(ROOT / "tests/libraries/format-2.db", tmp_path)) as library:
        library.relate("Grace Hopper", "parent", "Barack Obama")
        before = said(library)
        assert analyzer.spec.id not in models(library)
        match first_use:
            case "families":
                assert [link.confirmed for link in library.families()[0].links] == [True]
            case "compare":
                assert library.compare("Grace Hopper", "Barack Obama").same_person < 0.1
            case "who":
                assert [face.name for face in library.who(ALBUM / "hopper.jpg")] == ["Grace Hopper"]
            case "organize":
                organize(ALBUM, library)
        assert (said(library), models(library)) == (before, {analyzer.spec.id})
