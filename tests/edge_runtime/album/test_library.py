import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime import Library, LibraryError, organize
from tests.helpers import ALBUM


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
