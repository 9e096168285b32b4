import shutil
from pathlib import Path

import pytest

from edge_runtime import Library, organize
from edge_runtime.album.records import Report
from edge_runtime.album.scan import companions
from edge_runtime.album.scan import organize as scanning
from edge_runtime.faces.detectors import group
from tests.helpers import collage, write_raw, write_video

ALONE = collage((640, 360), ("collins", 280, (20, 40)))
PAIR = collage((640, 360), ("collins", 280, (20, 40)), ("biden", 280, (340, 40)))
KINDS = {"edited copy": 1, "Live Photo video": 1, "RAW file": 1}


@pytest.fixture
def folder(tmp_path):
    """One moment in four files. Only its video shows a second person."""
    (folder := tmp_path / "photos").mkdir()
    ALONE.save(folder / "a.jpg")
    ALONE.crop((0, 0, 400, 360)).save(folder / "a-edited.jpg")
    write_raw(folder / "a.dng", ALONE)
    write_video(folder / "a.mov", [PAIR] * 10)
    return folder


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library.db") as library:
        yield library


@pytest.fixture
def older(library, folder, monkeypatch):
    """A library from a release that took each file for a photo, and had another detector."""
    with monkeypatch.context() as patch:
        patch.setattr(companions, "main_photos", lambda _: {})
        patch.setattr(group, "SEARCH_VERSION", 1)
        organize(folder, library)
    library.name(library.people()[0].id, "Eileen")
    assert [person.photos for person in library.people()] == [4, 1]
    return library


def files(library, person=None):
    return sorted({Path(face.photo).name for face in library.faces(person)})


def test_one_moment_is_one_photo(library, folder, monkeypatch):
    assert organize(folder, library) == Report(analyzed=1, companions=KINDS)
    assert files(library) == ["a.jpg"]
    assert [face.person for face in library.who(folder / "a.dng")] == [library.people()[0].id]
    for module in (scanning, companions):
        monkeypatch.setattr(module, "open_media", None)
    assert organize(folder, library) == Report(unchanged=1, companions=KINDS)


def test_a_companion_takes_the_place_of_a_deleted_photo(library, folder):
    organize(folder, library)
    library.name(library.people()[0].id, "Eileen")
    (folder / "a.jpg").unlink()
    report = organize(folder, library)
    assert (report.analyzed, report.removed, files(library, "Eileen")) == (1, 1, ["a.dng"])


def test_the_companions_of_a_damaged_photo_are_read(library, folder):
    (folder / "a.jpg").write_bytes((folder / "a.jpg").read_bytes()[:3000])
    report = organize(folder, library)
    assert (len(report.problems), report.analyzed, report.companions) == (1, 3, {})


def test_a_companion_with_a_name_of_its_own_is_read(library, folder):
    (alone := folder.with_name("alone")).mkdir()
    shutil.copy(folder / "a.dng", alone)
    with Library(folder.with_name("other.db")) as other:
        organize(alone, other)
        other.name(other.people()[0].id, "Eileen")
        other.export_xmp()
    shutil.copy(next(alone.glob("*.xmp")), folder / "a.dng.xmp")
    organize(folder, library)
    assert files(library, "Eileen") == ["a.dng", "a.jpg"]


def test_an_older_library_comes_to_count_the_moment_once(older, folder):
    assert organize(folder, older) == Report(analyzed=1, companions=KINDS)
    assert [(person.name, person.photos) for person in older.people()] == [("Eileen", 1)]
    assert organize(folder, older) == Report(unchanged=1, companions=KINDS)
    older.undo()
    assert [person.name for person in older.people()] == [None]


@pytest.mark.parametrize("moved", [False, True])
def test_someone_who_is_named_in_a_companion_alone_keeps_it(older, folder, moved):
    older.name(older.people()[1].id, "Joe")
    (before,) = older.faces("Joe")
    if moved:
        folder = folder.rename(folder.with_name("elsewhere"))
    for _ in range(2):
        organize(folder, older)
        assert [face.id for face in older.faces("Joe")] == [before.id]
        assert files(older) == ["a.jpg", "a.mov"]


def test_a_face_that_was_corrected_keeps_its_file(older, folder):
    (face,) = (face for face in older.faces() if face.photo.endswith("edited.jpg"))
    older.reject([face.id])
    organize(folder, older)
    older.undo()
    assert files(older, "Eileen") == ["a-edited.jpg", "a.jpg"]


def test_a_companions_faces_come_back_when_its_photo_goes(older, folder):
    (before,) = (face for face in older.faces() if face.photo.endswith(".dng"))
    organize(folder, older)
    (folder / "a.jpg").unlink()
    organize(folder, older)
    assert [face.id for face in older.faces("Eileen")] == [before.id]
