from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageFilter

from edge_runtime import FaceAnalyzer, ModelError, PhotoError
from edge_runtime.faces.align import align
from edge_runtime.faces.boxes import iou
from tests.helpers import ALBUM, SHARED, collage, example, head, needs_shared, write_video


@pytest.fixture(scope="module")
def faces(analyzer):
    found = {path.stem: analyzer.analyze(path) for path in ALBUM.iterdir()}
    assert all(len(each) == 1 for each in found.values())
    return {name: face for name, (face,) in found.items()}


def test_the_contract(faces):
    face = faces["obama-portrait"]
    x1, y1, x2, y2 = face.box
    assert ((face.landmarks > (x1, y1)) & (face.landmarks < (x2, y2))).all()
    assert face.landmarks.shape == (5, 2)
    assert face.age_range[0] < face.age < face.age_range[1]
    assert 0.5 < face.score <= 1
    assert 0.9 < face.gender_confidence <= 1
    assert [np.linalg.norm(vector) for vector in (face.identity, face.kinship)] == pytest.approx([1, 1], abs=1e-5)


@pytest.mark.parametrize(
    ("name", "age", "gender"), [("obama-portrait", 51, "male"), ("biden", 67, "male"), ("collins", 38, "female")]
)
def test_age_and_gender(faces, name, age, gender):
    assert (faces[name].age, faces[name].gender) == (pytest.approx(age, abs=12), gender)


def test_compare_tells_who_is_who(analyzer, faces):
    for (first, a), (second, b) in combinations(faces.items(), 2):
        comparison = analyzer.compare(a, b)
        assert comparison.same_person == pytest.approx(float(first[:5] == second[:5]), abs=0.4), (first, second)
        assert 0 <= comparison.related <= 1


def test_pixels_files_and_crops_agree(analyzer, faces):
    face, pixels = faces["collins"], np.asarray(example("collins"))
    assert analyzer.analyze(pixels)[0].box == face.box
    assert analyzer.describe(align(pixels, face.landmarks)).identity @ face.identity > 0.999


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (480, 640)])
@pytest.mark.parametrize("detector", ["group", "short"])
def test_no_face(shape, detector):
    assert FaceAnalyzer(detector=detector).analyze(np.full((*shape, 3), 99, np.uint8)) == []


def test_wrong_input_is_refused(analyzer):
    for pixels in (np.zeros((9, 9)), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)):
        with pytest.raises(PhotoError, match="RGB pixels of uint8"):
            analyzer.analyze(pixels)
    with pytest.raises(PhotoError, match="112 x 112"):
        analyzer.describe(np.zeros((96, 96, 3), np.uint8))
    with pytest.raises(ModelError, match="no detector"):
        FaceAnalyzer(detector="best")


@pytest.mark.parametrize("detector", ["full", "short"])
def test_mediapipe_detectors_give_the_same_person(faces, detector):
    (face,) = FaceAnalyzer(detector=detector).analyze(ALBUM / "collins.jpg")
    assert face.identity @ faces["collins"].identity > 0.9


@pytest.mark.parametrize("angle", [30, 45, -45, 90, 180, 270])
@pytest.mark.parametrize("name", ["obama-portrait", "collins", "biden"])
def test_tilted_and_turned_faces_are_aligned(analyzer, faces, name, angle):
    (face,) = analyzer.analyze(np.asarray(example(name).rotate(angle, Image.BICUBIC, expand=True)))
    assert face.identity @ faces[name].identity > 0.85


def test_boxes_of_a_sideways_scan_stay_in_its_coordinates(analyzer, faces):
    x1, y1, x2, y2 = faces["obama-portrait"].box
    (face,) = analyzer.analyze(np.rot90(np.asarray(example("obama-portrait"))))
    assert face.box == pytest.approx((y1, 512 - x2, y2, 512 - x1), abs=3)


@pytest.mark.parametrize("side", [200, 1500])
def test_a_face_that_fills_the_frame(analyzer, faces, side):
    close = example("obama-portrait").crop(faces["obama-portrait"].box)
    (face,) = analyzer.analyze(np.asarray(close.resize((side, side * close.height // close.width))))
    assert face.identity @ faces["obama-portrait"].identity > 0.7


def test_a_face_cut_by_the_edge(analyzer, faces):
    x1, _, x2, _ = faces["obama-portrait"].box
    (face,) = analyzer.analyze(np.asarray(example("obama-portrait"))[:, int(0.65 * x1 + 0.35 * x2) :])
    assert face.box[0] >= 0
    assert analyzer.compare(face, faces["obama-portrait"]).same_person > 0.9


def test_small_faces_of_a_large_turned_file_lose_no_detail(analyzer, tmp_path):
    scene = collage((4000, 3000), ("collins", 280, (500, 900)), ("obama-portrait", 1400, (2000, 700)))
    tags = Image.Exif()
    tags[274] = 6
    scene.rotate(90, expand=True).save(path := tmp_path / "large.jpg", quality=95, exif=tags)
    found, wanted = analyzer.analyze(path), analyzer.analyze(np.asarray(scene))
    assert len(found) == 2
    for face, same in zip(found, wanted, strict=True):
        assert face.identity @ same.identity > 0.97
        assert iou(np.array(face.box), np.array(same.box)) > 0.6


def test_quality_falls_with_size_and_blur(analyzer):
    clear = head("collins", 300)
    pictures = (clear, clear.filter(ImageFilter.GaussianBlur(4)), clear.reduce(6))
    good, blurred, small = (analyzer.analyze(np.asarray(picture))[0].quality for picture in pictures)
    assert 1 >= good > 1.5 * max(blurred, small) > 0


def test_a_video_gives_one_face_for_each_appearance(analyzer, faces, tmp_path):
    walking = [collage((640, 360), ("collins", 200, (8 * step, 80))) for step in range(20)]
    both = [collage((640, 360), ("biden", 200, (160, 80)), ("obama-portrait", 200, (400, 80)))] * 30
    found = analyzer.analyze(write_video(tmp_path / "clip.mov", walking + both + walking))
    assert np.ravel([face.span for face in found]) == pytest.approx([0, 1.6, 2, 4.8, 2, 4.8, 5.2, 6.8], abs=0.01)
    for face, name in zip(found, ("collins", "biden", "obama-portrait", "collins"), strict=True):
        assert face.identity @ faces[name].identity > 0.8
        assert face.span[0] <= face.time <= face.span[1]


@needs_shared
@pytest.mark.parametrize("turn", range(4))
@pytest.mark.parametrize(
    ("name", "count"), [("solvay_conference_1927", 29), ("nasa_shuttle_crew", 7), ("nasa_apollo11_crew", 3)]
)
def test_everyone_in_a_group_photo(analyzer, name, count, turn):
    pixels = np.asarray(Image.open(SHARED / f"groups/{name}.jpg").convert("RGB"))
    assert len(analyzer.analyze(np.rot90(pixels, turn))) == count
