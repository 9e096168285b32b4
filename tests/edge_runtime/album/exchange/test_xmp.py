"""Names to and from other tools. exiftool is the independent writer and reader."""

import csv
import json
import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from edge_runtime import KinlensError, Library, organize
from edge_runtime.album.scan.regions import read_names
from edge_runtime.photo.photo import Photo
from tests.helpers import collage

PAIR = collage((800, 500), ("biden", 300, (20, 20)), ("collins", 260, (400, 220)))
BOXES = {"Joe": (105, 50, 235, 220), "Eileen": (470, 265, 590, 415)}
T = Image.Transpose
STORING = [
    None,
    T.FLIP_LEFT_RIGHT,
    T.ROTATE_180,
    T.FLIP_TOP_BOTTOM,
    T.TRANSPOSE,
    T.ROTATE_90,
    T.TRANSVERSE,
    T.ROTATE_270,
]
ODD_NAME = 'Zoë <b> & "O\'Neil", =1'


def exiftool(*words):
    return subprocess.run(["exiftool", "-q", *map(str, words)], check=True, capture_output=True, text=True).stdout


def stored(image, orientation):
    return image if orientation == 1 else image.transpose(STORING[orientation - 1])


def stored_box(name, orientation):
    """Found by turning a mask, as the pixels are turned."""
    mask = Image.new("L", PAIR.size)
    mask.paste(255, BOXES[name])
    return np.divide((mask := stored(mask, orientation)).getbbox(), mask.size * 2)


def save_pair(path, orientation=1):
    (exif := Image.Exif())[274] = orientation
    stored(PAIR, orientation).save(path, exif=exif.tobytes(), quality=92)
    return path


def regions(schema, boxes):
    if schema == "mwg":
        areas = {name: (*(box[:2] + box[2:]) / 2, *box[2:] - box[:2]) for name, box in boxes.items()}
        items = [
            "{{Name={},Type=Face,Area={{X={},Y={},W={},H={}}}}}".format(name, *area) for name, area in areas.items()
        ]
        return f"-XMP-mwg-rs:RegionInfo={{RegionList=[{','.join(items)}]}}"
    areas = {name: (*box[:2], *box[2:] - box[:2]) for name, box in boxes.items()}
    items = ["{{PersonDisplayName={},Rectangle={}|, {}|, {}|, {}}}".format(name, *area) for name, area in areas.items()]
    return f"-XMP-MP:RegionInfoMP={{Regions=[{','.join(items)}]}}"


def tag(target, *schemas, orientation=1, names=BOXES):
    boxes = {name: stored_box(own, orientation) for name, own in zip(names, BOXES, strict=False)}
    exiftool("-overwrite_original", *(regions(schema, boxes) for schema in schemas), target)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library.db") as library:
        yield library


def names(library, folder):
    organize(folder, library)
    return [face.name for face in library.faces()]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_regions_name_the_faces_that_they_cover(folder, library, orientation):
    tag(save_pair(folder / "a.jpg", orientation), "mwg", "microsoft", orientation=orientation)
    tag(save_pair(folder / "b.jpg", orientation).with_suffix(".xmp"), "microsoft", orientation=orientation)
    tag(f"{save_pair(folder / 'c.tif', orientation)}.xmp", "mwg", orientation=orientation)
    assert (names(library, folder), len(library.people())) == (["Joe", "Eileen"] * 3, 2)
    assert {row[0] for row in library.database.run("SELECT placed FROM faces")} == {"region"}


def test_regions_measured_on_the_upright_picture(folder, library):
    tag(save_pair(folder / "a.jpg", 6), "mwg")
    assert names(library, folder) == ["Joe", "Eileen"]


def test_a_later_sidecar_names_the_person_and_the_user_outranks_it(folder, library):
    photo = save_pair(folder / "a.jpg")
    PAIR.save(folder / "b.png")
    organize(folder, library)
    people = [face.person for face in library.faces()]
    tag(f"{photo}.xmp", "mwg")
    assert (names(library, folder), [face.person for face in library.faces()]) == (["Joe", "Eileen"] * 2, people)
    library.name("Joe", "Joseph")
    library.split([library.faces()[1].id], "Twin")
    tag(f"{folder / 'b.png'}.xmp", "mwg")
    assert names(library, folder) == ["Joseph", "Twin", "Joseph", "Eileen"]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exiftool_reads_what_is_exported(folder, library, tmp_path, orientation):
    original = (photo := save_pair(folder / "a.jpg", orientation)).read_bytes()
    organize(folder, library)
    for face, name in zip(library.faces(), ("Joe", ODD_NAME), strict=True):
        library.name(face.person, name)
    assert (library.export_xmp().written, library.export_xmp().written, photo.read_bytes()) == (1, 0, original)
    (info,) = (each["RegionInfo"] for each in json.loads(exiftool("-j", "-struct", f"{photo}.xmp")))
    assert [region["Name"] for region in info["RegionList"]] == ["Joe", ODD_NAME]
    assert (info["AppliedToDimensions"]["W"], info["AppliedToDimensions"]["H"]) == Image.open(photo).size
    for region, name in zip(info["RegionList"], BOXES, strict=True):
        centre = stored_box(name, orientation).reshape(2, 2).mean(axis=0)
        assert [region["Area"]["X"], region["Area"]["Y"]] == pytest.approx(centre, abs=0.05)
    with Library(tmp_path / "other.db") as other:
        assert names(other, folder) == ["Joe", ODD_NAME]


def test_a_sidecar_keeps_what_it_held(folder, library):
    sidecar = save_pair(folder / "a.jpg").with_suffix(".xmp")
    exiftool(
        "-Rating=4",
        "-Subject=beach",
        regions("mwg", {"Joe": stored_box("Joe", 1), "Rex": np.array([0.8, 0, 1, 0.2])}),
        sidecar,
    )
    assert names(library, folder) == ["Joe", None]
    library.name("Joe", "Joseph")
    library.name(library.faces()[1].person, "Eileen")

    def exported():
        library.export_xmp()
        (tags,) = json.loads(exiftool("-j", sidecar))
        assert (tags["Rating"], tags["Subject"], sorted(os.listdir(folder))) == (4, "beach", ["a.jpg", "a.xmp"])
        return tags["RegionName"]

    assert exported() == ["Joseph", "Rex", "Eileen"]
    library.name("Joseph", "Jo")
    library.reject([library.faces()[1].id])
    assert (names(library, folder), exported()) == (["Jo"], ["Jo", "Rex"])


@pytest.mark.parametrize("schema", ["mwg", "microsoft"])
@pytest.mark.parametrize("scanned", [False, True])
@pytest.mark.parametrize("placed_by_hand", [False, True])
def test_a_name_typed_in_another_tool_is_kept(folder, library, schema, scanned, placed_by_hand):
    sidecar = save_pair(folder / "a.jpg").with_suffix(".xmp")
    organize(folder, library)
    joe, eileen = library.faces()
    library.split([joe.id], "Tom") if placed_by_hand else library.name(joe.person, "Tom")
    library.name(eileen.person, "Eileen")
    tag(sidecar, schema, names=["Tim"])
    if scanned:
        organize(folder, library)

    def in_sidecar():
        return {name for name, _ in read_names(Photo(folder / "a.jpg")).sources[0]}

    for _ in range(2):
        (problem,) = library.export_xmp().problems
        assert ("Tim" in problem, "Tom" in problem, in_sidecar()) == (True, True, {"Tim", "Eileen"})
    assert (library.export_xmp(overwrite=True).problems, in_sidecar()) == ([], {"Tom", "Eileen"})


@pytest.mark.parametrize("hidden", [False, True])
def test_a_name_typed_into_our_own_region_is_kept(folder, library, hidden):
    sidecar = folder / f"{save_pair(folder / 'a.jpg').name}.xmp"
    organize(folder, library)
    library.name(library.faces()[0].person, "Tom")
    library.export_xmp()
    sidecar.write_text(typed := sidecar.read_text().replace("Tom", "Tim"))
    if hidden:
        library.hide("Tom")
    assert (library.export_xmp().written, sidecar.read_text()) == (0, typed)


def test_a_forgotten_name_leaves_our_own_region(folder, library):
    sidecar = folder / f"{save_pair(folder / 'a.jpg').name}.xmp"
    organize(folder, library)
    library.name(library.faces()[0].person, "Tom")
    library.export_xmp()
    library.forget("Tom")
    assert (library.export_xmp().written, "Tom" in sidecar.read_text()) == (1, False)


@pytest.mark.parametrize(
    "content", ["<x:xmpmeta Region", "<notes>Region</notes>", '<!DOCTYPE a [<!ENTITY b "c">]><a>Region</a>']
)
def test_a_sidecar_that_is_not_xmp_is_left_alone(folder, library, content):
    (sidecar := save_pair(folder / "a.jpg").with_suffix(".xmp")).write_text(content)
    assert names(library, folder) == [None, None]
    library.name(1, "Joe")
    assert ("not valid XMP" in library.export_xmp().problems[0], sidecar.read_text()) == (True, content)


def test_links_and_csv_keep_names_as_text(folder, library, tmp_path):
    photo, links = save_pair(folder / "a.jpg"), tmp_path / "links"
    organize(folder, library)
    library.export_links(links)
    (links / "Person 2/mine.txt").write_text("kept")
    library.name(1, "=../../1+1")
    assert library.export_links(links).written == library.export_csv(tmp_path / "faces.csv").written == 2
    assert {str(path.relative_to(links)) for path in links.glob("*/*")} == {
        "=.._.._1+1/a.jpg",
        "Person 2/a.jpg",
        "Person 2/mine.txt",
    }
    assert (links / "Person 2/a.jpg").readlink() == photo
    assert [row["name"] for row in csv.DictReader((tmp_path / "faces.csv").read_text("utf-8-sig").splitlines())] == [
        "'=../../1+1",
        "",
    ]
    for export, target in ((library.export_links, folder), (library.export_csv, photo)):
        with pytest.raises(KinlensError):
            export(target)
