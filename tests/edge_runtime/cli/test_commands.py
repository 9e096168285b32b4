import json
import os

import numpy as np
import pytest
from PIL import Image

from tests.helpers import ALBUM, MAIN, rows


def test_organize_name_and_list(kinlens, album):
    (album / "bad\x1b[2J.jpg").write_text("damaged")
    result = kinlens("organize", "album")
    assert result.stdout.startswith("Photos: 6 analyzed, 1 passed over. The library has 4 people.")
    assert "kinlens name" in result.stdout
    assert result.stderr == f"kinlens: passed over {album}/bad\\x1b[2J.jpg: not a photo in a known format\n"
    first = rows(kinlens("people", "--json"))[0]
    assert kinlens("name", first["id"], "Barack Obama").returncode == 0
    faces = rows(kinlens("faces", "--json"))
    assert faces[0].keys() >= {"id", "photo", "box", "person", "name", "age", "taken"}
    assert [face["name"] for face in faces] == [None] * 3 + ["Barack Obama"] * 3
    assert (faces[-1]["photo"], faces[-1]["taken"]) == (str(album / "obama-portrait.jpg"), "2012-12-06T15:46:01")
    assert kinlens("faces", "--person", "barack obama").stdout.count("album/obama-") == 3


def test_analyze_goes_on_after_a_bad_file(kinlens):
    result = kinlens("analyze", "--json", "lost.jpg", ALBUM / "collins.jpg")
    assert (result.returncode, result.stderr) == (1, "kinlens: lost.jpg: No such file or directory\n")
    assert json.loads(result.stdout)["gender"] == "female"


def test_draw_marks_faces_and_replaces_only_drawings(kinlens, album, tmp_path):
    for _ in range(2):
        (face,) = rows(kinlens("analyze", "album/collins.jpg", "--draw", "out.png", "--json"))
    x1, y1, _, y2 = face["box"]
    assert np.asarray(Image.open(tmp_path / "out.png"))[int((y1 + y2) / 2), int(x1)].tolist() == [255, 214, 0]
    assert kinlens("analyze", "--draw", "album/biden.jpg", "album/collins.jpg").returncode == 1
    assert (album / "biden.jpg").read_bytes() == (ALBUM / "biden.jpg").read_bytes()
    kinlens("analyze", "--draw", "marked", "album/biden.jpg", "album/collins.jpg")
    assert sorted(os.listdir(tmp_path / "marked")) == ["biden-faces.jpg", "collins-faces.jpg"]


@pytest.mark.parametrize(
    "words",
    [
        ["organize", "nowhere"],
        ["organize", ALBUM / "biden.jpg"],
        ["organize", ALBUM, "--library", ALBUM / "biden.jpg"],
        ["organize", ALBUM, "--library", ALBUM / "biden.jpg/library.db"],
        ["organize", ALBUM, "--detector", "best"],
        ["organize", ALBUM, "--workers", "0"],
        ["analyze", ALBUM],
        ["analyze", ALBUM / "biden.jpg", "--draw", "no/where.jpg"],
        ["people"],
        ["faces", "--jsno"],
        ["name", "1"],
        ["sort"],
    ],
)
def test_a_mistake_gets_one_line(kinlens, words):
    result = kinlens(*words)
    assert result.returncode in (1, 2)
    assert (result.stdout, result.stderr[:9], result.stderr.count("\n")) == ("", "kinlens: ", 1)


def test_help_loads_no_model(kinlens):
    report = (
        "import atexit, sys; atexit.register(lambda: print({'numpy', 'cv2', 'ai_edge_litert'} & set(sys.modules)));"
    )
    result = kinlens("--help", script=report + MAIN)
    assert "organize" in result.stdout
    assert result.stdout.endswith("set()\n")


def test_correcting_finding_and_exporting(kinlens, album, tmp_path):
    kinlens("organize", "album")
    for words in (
        ["name", 4, "Barack"],
        ["set", "barack", "--born", "1961-08-04"],
        ["merge", 1, 2],
        ["undo"],
        ["hide", 3],
    ):
        assert kinlens(*words).returncode == 0
    assert [person["photos"] for person in rows(kinlens("people", "--json"))] == [3, 1, 1]
    assert [face["taken"][:4] for face in rows(kinlens("find", "Barack", "--age", "50-51", "--json"))] == ["2012"]
    Image.open(album / "obama-portrait.jpg").save(tmp_path / "undated.png")
    (face,) = rows(kinlens("find", "undated.png", "--json"))
    assert (face["id"], face["name"], face["year"]) == (None, "Barack", pytest.approx(2012, abs=8))
    assert (
        kinlens("export", "--xmp", "--csv", "faces.csv").stdout
        == "Rows written to faces.csv: 5.\nSidecars written: 3.\n"
    )
    assert kinlens("forget", "Barack", "--yes").returncode == 0
    assert [person["name"] for person in rows(kinlens("organize", "album", "--json"))] == [None, None]


def test_kinship_is_worded_as_a_suggestion(kinlens, album):
    photos = [f"album/{name}.jpg" for name in ("obama-portrait", "obama-congress", "collins")]
    assert rows(kinlens("compare", *photos[:2], "--json"))[0]["same_person"] > 0.99
    kinlens("organize", "album")
    assert kinlens("relate", 3, "Adoptive-Parent", 2).returncode == 0
    (family,) = rows(kinlens("families", "--of", photos[2], "--json"))
    assert ([member["id"] for member in family["members"]], family["likeness"] > 0.5) == ([2, 3], True)
    for words in (["compare", *photos], ["families"], ["takes-after", 2, 1, 3]):
        assert "never proof" in kinlens(*words).stdout
    assert kinlens("export", "--gedcom", "tree.ged").stdout == "People written to tree.ged: 2.\n"
    assert kinlens("import", "tree.ged").stdout == "People: 2 matched by name, 0 added. Relations added: 0.\n"
