import os
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageOps

from edge_runtime import Library, organize
from edge_runtime.album.records import Report
from edge_runtime.album.scan import organize as scanning
from edge_runtime.album.store import faces as stored_faces
from edge_runtime.faces import analyzer as analysing
from edge_runtime.faces.detectors import group
from tests.helpers import ALBUM, collage, example, write_video

OBAMA = ["obama-blue-room", "obama-congress", "obama-portrait"]


@pytest.fixture
def library(album, tmp_path):
    with Library(tmp_path / "library.db") as library:
        assert organize(album, library) == Report(analyzed=6)
        for face in library.faces():
            library.name(face.person, Path(face.photo).stem.split("-")[0])
        yield library


def photos_of(library, person):
    return [Path(face.photo).stem for face in library.faces(person)]


def test_the_example_album(library, album):
    obama, *others = library.people()
    assert (photos_of(library, obama.id), obama.gender, len(others)) == (OBAMA, "male", 3)
    assert obama.birth_year == pytest.approx(1961, abs=9)
    assert sorted(os.listdir(album)) == sorted(os.listdir(ALBUM))


def test_a_second_run_reads_nothing(library, album, monkeypatch):
    before = library.faces()
    monkeypatch.setattr(scanning, "open_media", None)
    assert organize(album, library) == Report(unchanged=6)
    assert library.faces() == before


def test_a_new_photo_joins_its_person(library, album):
    ImageOps.mirror(example("biden")).save(album / "new.png")
    assert organize(album, library) == Report(analyzed=1, unchanged=6)
    assert photos_of(library, "biden") == ["biden", "new"]


def test_moved_touched_and_copied_photos_are_not_analysed(library, album):
    (before,) = library.faces("hopper")
    (album / "1984").mkdir()
    (album / "hopper.jpg").rename(album / "1984/grace.jpg")
    shutil.copy(album / "collins.jpg", album / os.fsdecode(b"copy\xff.jpg"))
    os.utime(album / "biden.jpg", (0, 0))
    assert organize(album, library) == Report(unchanged=7)
    assert [(face.id, face.taken) for face in library.faces("hopper")] == [(before.id, "1984")]
    assert len(library.faces("collins")) == 2


def test_the_whole_album_may_move(library, album, tmp_path):
    assert organize(album.rename(tmp_path / "elsewhere"), library) == Report(unchanged=6)
    assert [Path(face.photo).parent.name for face in library.faces()] == ["elsewhere"] * 6


def test_an_edited_photo_keeps_its_name(library, album):
    example("collins").crop((60, 0, 400, 400)).save(album / "collins.jpg")
    assert organize(album, library) == Report(analyzed=1, unchanged=5)
    assert (photos_of(library, "collins"), len(library.faces())) == (["collins"], 6)


def test_an_unplugged_drive_keeps_its_photos(library, album, tmp_path):
    before = library.faces()
    album.rename(tmp_path / "drive")
    album.mkdir()
    assert "as if unplugged" in organize(album, library).problems[0]
    assert library.faces() == before
    assert (organize(album, library, prune=True), library.faces()) == (Report(removed=6), [])


@pytest.mark.parametrize("linked", [False, True])
def test_a_folder_that_comes_back_is_not_analysed_again(album, tmp_path, linked):
    (root := tmp_path / "root").mkdir()
    example("collins").resize((300, 300)).save(root / "here.png")
    drive = album if linked else album.rename(root / "drive")
    if linked:
        (root / "drive").symlink_to(drive)
    with Library(tmp_path / "library.db") as library:
        organize(root, library)
        before = library.faces()
        drive.rename(tmp_path / "unplugged")
        organize(root, library)
        assert len(library.faces()) == (7 if linked else 1)
        (tmp_path / "unplugged").rename(drive)
        assert (organize(root, library), library.faces()) == (Report(unchanged=7), before)


def test_a_deleted_photo_is_forgotten(album, tmp_path):
    with Library(tmp_path / "library.db") as library:
        organize(album, library)
        (album / "obama-congress.jpg").unlink()
        assert organize(album, library) == Report(unchanged=5, removed=1)
        assert library.database.column("SELECT count(*) FROM crops") == [5]
        assert library.people()[0].photos == 2


def test_another_folder_leaves_the_first_alone(library, tmp_path):
    (other := tmp_path / "alb").mkdir()
    collage((640, 360), ("biden", 300, (10, 30)), ("collins", 280, (340, 60))).save(other / "pair.jpg")
    write_video(other / "clip.mp4", [collage((320, 320), ("biden", 300, (10, 10)))] * 10)
    assert organize(other, library) == Report(analyzed=2)
    assert photos_of(library, "biden") == ["clip", "pair", "biden"]
    assert (photos_of(library, "collins"), photos_of(library, "obama")) == (["pair", "collins"], OBAMA)


def test_names_outlast_another_detector(library, album):
    assert organize(album, library, detector="full") == Report(analyzed=6)
    assert (photos_of(library, "obama"), photos_of(library, "collins")) == (OBAMA, ["collins"])


def test_a_new_sidecar_dates_its_photo(library, album):
    (album / "hopper.xmp").write_text('<a photoshop:DateCreated="1984-01-20"/>')
    assert organize(album, library) == Report(unchanged=6)
    assert library.faces("hopper")[0].taken == "1984-01-20"


def test_a_damaged_file_is_reported_each_time(library, album):
    (album / "bad.jpg").write_bytes(b"\xff\xd8\xff\xe0 nonsense")
    for _ in range(2):
        (problem,) = organize(album, library).problems
        assert problem.startswith(f"{album / 'bad.jpg'}: ")


def test_a_truncated_video_is_reported_each_time_and_keeps_its_faces(library, album):
    frames = [collage((320, 320), ("biden", 280, (step, 10))) for step in range(40)]
    path = write_video(album / "tape.avi", frames, kind="avi")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    for _ in range(2):
        assert organize(album, library).problems == [f"{path}: damaged (the end of this video is missing)"]
        assert photos_of(library, "biden") == ["biden", "tape"]


def test_the_summary_counts_what_was_left_out(album, kinlens):
    for name in ("a.jxl", "b.JXL", "c.psd", "biden.xmp", "Thumbs.db"):
        (album / name).write_text("something")
    example("biden").save(album / "biden-edited.png")
    assert kinlens("organize", album, "--library", album / "library.db").stdout.splitlines()[1:5] == [
        "Counted with the photo beside them: edited copy (1).",
        f"Not read, .jxl: {album / 'a.jxl'} and 1 more",
        f"Not read, .psd: {album / 'c.psd'}",
        "",
    ]


def test_every_page_of_a_tiff_is_read_and_keeps_its_faces(library, album):
    pages = [example("hopper"), example("collins").resize((300, 300))]
    example("collins").save(album / "scans.tif", save_all=True, append_images=pages)
    found = []
    for detector in ("group", "full"):
        organize(album, library, detector=detector)
        found.append([(face.id, face.page, face.time, face.name) for face in library.who(album / "scans.tif")])
    assert [face[1:] for face in found[0]] == [(1, None, "collins"), (2, None, "hopper"), (3, None, "collins")]
    assert found[1] == found[0]


def test_each_print_of_a_page_is_a_photo_of_its_own(tmp_path):
    page = Image.new("RGB", (2400, 1600), "white")
    page.paste(collage((1000, 1000), ("collins", 900, (50, 50))), (50, 50))
    page.paste(collage((800, 500), ("collins", 200, (50, 50)), ("biden", 200, (450, 50))), (1400, 900))
    page.save(tmp_path / "page.jpg")
    with Library(tmp_path / "library.db") as library:
        organize(tmp_path, library)
        large, small, other = (face.person for face in library.faces())
        assert large == small != other is not None


def test_a_panoramas_people_are_not_taken_for_passers_by(tmp_path):
    collage((12_000, 1200), ("collins", 200, (900, 300))).save(tmp_path / "view.jpg")
    with Library(tmp_path / "library.db") as library:
        organize(tmp_path, library)
        assert len(library.people()) == 1


@pytest.mark.parametrize("forgotten", [False, True])
def test_a_video_that_is_searched_at_other_moments_keeps_its_corrections(tmp_path, monkeypatch, forgotten):
    (folder := tmp_path / "clips").mkdir()
    sizes = [120] * 4 + [260] + [120] * 15  # Her clearest frame is one that only the first search sees.
    write_video(
        folder / "a.mp4", [collage((900, 300), ("collins", size, (30 * n, 10))) for n, size in enumerate(sizes)]
    )
    with Library(tmp_path / "library.db") as library:
        organize(folder, library)
        library.name(1, "Eileen")
        if forgotten:
            library.forget("Eileen")
        before = [(face.id, face.name) for face in library.faces()]
        monkeypatch.setattr(group, "SEARCH_VERSION", 0)
        monkeypatch.setattr(analysing, "FRAME_INTERVAL", 0.7)
        assert organize(folder, library) == Report(analyzed=1)
        assert [(face.id, face.name) for face in library.faces()] == before


def test_of_two_old_boxes_on_one_face_the_named_one_lives_on(library, album, analyzer, monkeypatch):
    (named,) = library.faces("collins")
    (face,) = analyzer.analyze(album / "collins.jpg")
    with library.database.transaction():
        library.database.update("faces", named.id, {"x1": named.box[0] + 9})
        photo = library.face_source(named.id).photo_id
        stored_faces.save(library.database, face, photo, analyzer.spec.id, prominent=True, earlier=None)
    monkeypatch.setattr(group, "SEARCH_VERSION", 0)
    organize(album, library)
    assert [face.id for face in library.who(album / "collins.jpg")] == [named.id]
