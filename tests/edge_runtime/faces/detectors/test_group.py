import numpy as np
import pytest
from PIL import Image, ImageOps

from edge_runtime.faces.detectors.group import GroupDetector
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.detectors.parts import TILE_OVERLAP, prints, tiles
from edge_runtime.photo.picture import Picture
from tests.helpers import collage, example, head

NAMES = ("collins", "biden", "obama-portrait")


@pytest.fixture(scope="module")
def identities(analyzer):
    return {name: analyzer.analyze(np.asarray(example(name)))[0].identity for name in NAMES}


def cosines(analyzer, identities, picture, names=NAMES):
    faces = analyzer.analyze(np.asarray(picture))
    return [face.identity @ identities[name] for face, name in zip(faces, names, strict=True)]


def test_two_candidates_that_rescoring_moves_onto_one_face_give_one_box(monkeypatch):
    detector, picture = GroupDetector("group"), Picture(np.asarray(example("collins").reduce(2)))
    (face,) = detector.detect(picture)
    beside = [Detection(face.box, 0.6, face.keypoints).moved(1, way * face.size / 4) for way in (-1, 1)]
    monkeypatch.setattr(detector, "_candidates", lambda *_, **__: beside)
    assert [found.centre for found in detector.detect(picture)] == [pytest.approx(face.centre, abs=4)]


@pytest.mark.parametrize("order", [1, -1], ids=["wide", "tall"])
def test_a_panorama(analyzer, identities, order):
    heads = ((name, 160, (900 + 4800 * n, 300 + 200 * n)[::order]) for n, name in enumerate(NAMES))
    assert min(cosines(analyzer, identities, collage((12_000, 1200)[::order], *heads))) > 0.8


def test_a_school_photo():
    places = [(40 + 145 * column, 300 + 160 * row) for row in range(6) for column in range(20)]
    scene = collage((3000, 2000), *((NAMES[n % 3], 64, place) for n, place in enumerate(places)))
    faces = GroupDetector("group").detect(Picture(np.asarray(scene)))
    assert len({tuple((face.centre - (40, 300)) // (145, 160)) for face in faces}) == len(faces) == 120


@pytest.mark.parametrize("lamp", [False, True])
def test_a_very_dark_photo(analyzer, identities, lamp):
    scene = collage((1200, 800), *((name, 200, (100 + 380 * n, 300)) for n, name in enumerate(NAMES)))
    dark = scene.point(lambda level: round(level / 16))
    if lamp:
        dark.paste("white", (0, 0, 300, 200))
    assert min(cosines(analyzer, identities, dark)) > 0.7


def test_a_lit_face_against_black_is_not_brightened(analyzer):
    black, grey = (ImageOps.expand(head("collins", 200), 400, colour) for colour in ("black", "grey"))
    (on_black,), (on_grey,) = (analyzer.analyze(np.asarray(picture)) for picture in (black, grey))
    assert on_black.crop.mean() == pytest.approx(on_grey.crop.mean(), abs=2)


@pytest.mark.parametrize("paper", ["white", "black"])
@pytest.mark.parametrize("turns", [(0, 90, 270), (180, 3, 95)])
def test_the_prints_of_a_page_lie_different_ways(analyzer, identities, paper, turns):
    page = Image.new("RGB", (3300, 2400), paper)
    for n, (name, turn) in enumerate(zip(NAMES, turns, strict=True)):
        photo = collage((900, 700), (name, 150, (400, 200))).rotate(turn, Image.BICUBIC, expand=True, fillcolor=paper)
        page.paste(photo, (1100 * n, 600 * n))
    assert len(prints(Picture(np.asarray(page)).overview(512))) == 3
    assert min(cosines(analyzer, identities, page)) > 0.8


def test_a_portrait_is_not_taken_for_a_page():
    assert [prints(np.asarray(example(name))) for name in NAMES] == [[], [], []]


@pytest.mark.parametrize("width", [1, 640, 641, 1232, 4099])
def test_every_small_face_lies_whole_in_a_tile(width):
    parts = tiles(width, 100)
    assert len({right - left for left, _, right, _ in parts}) == 1
    for x in range(width):
        assert any(left <= x and min(x + TILE_OVERLAP, width) <= right <= width for left, _, right, _ in parts)
