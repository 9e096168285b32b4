"""An export replaces no one's work."""

import pytest

from edge_runtime import KinlensError, Library, organize
from tests.helpers import ALBUM

pytestmark = pytest.mark.parametrize(("kind", "name"), [("csv", "budget.csv"), ("gedcom", "Family.GED")])
RESEARCH = b"thirty years of research"


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library.db") as library:
        organize(ALBUM, library)
        library.name(1, "Ann")
        yield library


def test_a_file_of_the_users_is_replaced_only_on_request(library, kinlens, tmp_path, kind, name):
    (file := tmp_path / name).write_bytes(RESEARCH)
    words = ["export", f"--{kind}", name, "--library", library.path]
    refused = kinlens(*words)
    assert (refused.returncode, "--overwrite" in refused.stderr, file.read_bytes()) == (1, True, RESEARCH)
    assert (kinlens(*words, "--overwrite").returncode, b"Ann" in file.read_bytes()) == (0, True)


def test_an_earlier_export_is_replaced_until_it_is_edited(library, tmp_path, kind, name):
    export = getattr(library, f"export_{kind}")
    (file := tmp_path / name).touch(0o600)
    export(file)
    library.name("Ann", "Beth")
    export(file)
    assert (b"Beth" in file.read_bytes(), file.stat().st_mode & 0o777) == (True, 0o600)

    file.write_bytes(edited := file.read_bytes() + RESEARCH)
    with pytest.raises(KinlensError, match="changed since"):
        export(file)
    assert file.read_bytes() == edited


def test_a_missing_folder_is_named(library, tmp_path, kind, name):
    with pytest.raises(FileNotFoundError, match=name):
        getattr(library, f"export_{kind}")(tmp_path / "nowhere" / name)
