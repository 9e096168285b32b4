import json
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms

from edge_runtime import FaceAger, FaceAnalyzer, KinlensError, Library, PhotoError, organize
from edge_runtime.faces.ageing.atlas import EYES
from edge_runtime.faces.ageing.prototypes import Prototypes
from edge_runtime.faces.ageing.raster import Raster
from edge_runtime.faces.ageing.tones import levels, logarithm
from tests.helpers import ALBUM, ROOT, collage, example


@pytest.fixture(scope="module")
def ager():
    return FaceAger()


@pytest.fixture(scope="module")
def judge():
    """The released network stays the same when the shipped one is trained further, so only the pictures are tested."""
    return FaceAnalyzer(model=ROOT / "tests/released/default.tflite")


@pytest.fixture(scope="module")
def sitters(ager):
    return {name: ager.choose(ALBUM / f"{name}.jpg") for name in ("collins", "biden", "obama-portrait")}


@pytest.mark.parametrize("name", ["collins", "biden", "obama-portrait"])
def test_both_directions_keep_the_person_and_their_skin(ager, judge, sitters, name):
    sitter, ages = sitters[name], []
    (before,) = judge.analyze(sitter.pixels)
    for to in (8, 30, 80):
        (after,) = judge.analyze(pixels := ager.age(sitter, to).pixels)
        # The judge wavers between child and adult on a made-up child, so that one grey level can move it by years.
        shifted = (np.roll(pixels, shift, axis=1) for shift in range(5))
        ages.append(np.median([judge.analyze(each)[0].age for each in shifted]))
        assert after.identity @ before.identity > 0.5
        tones = [Prototypes().atlas.tone(each.look) for each in (sitter, ager.choose(pixels))]
        assert tones[1] == pytest.approx(tones[0], abs=0.09)
    assert ages == sorted(ages) and ages[0] < 20 and ages[-1] > before.age + 8


def test_their_own_age_changes_nothing(ager, sitters):
    sitter = sitters["collins"]
    assert np.abs(ager.age(sitter, sitter.age).pixels.astype(int) - sitter.pixels).max() <= 1


def test_the_eyes_stay_sharp(ager, sitters):
    sitter = sitters["obama-portrait"]
    for to in (8, 85):
        sharpness = []
        for each in (sitter, ager.choose(ager.age(sitter, to).pixels)):
            left, top, width, height = cv2.boundingRect(each.vertices[EYES[0], :2].astype(np.float32))
            sharpness.append(cv2.Laplacian(each.pixels[top : top + height, left : left + width], cv2.CV_32F).std())
        assert sharpness[1] > 0.7 * sharpness[0]


def test_hair_greys(ager, sitters):
    crown = np.s_[30:50, 210:250]
    colours = [np.ptp(ager.age(sitters["collins"], to).pixels[crown], axis=2).mean() for to in (30, 85)]
    assert colours[1] < colours[0] / 2


def test_the_command_names_the_option_that_chooses(kinlens, tmp_path):
    collage((1100, 400), ("biden", 300, (10, 30)), ("collins", 300, (700, 60))).save(tmp_path / "two.jpg")
    assert kinlens("age", "two.jpg", "--to", 9).stderr.endswith("with --face\n")
    assert kinlens("child", "two.jpg", "two.jpg", "--faces", 1, 2).returncode == 0


def test_black_and_white_stays_so(ager):
    pixels = ager.age(np.asarray(example("collins").convert("L").convert("RGB")), 75).pixels
    assert np.ptp(pixels, axis=2).max() <= 1


def test_only_the_chosen_face_changes(ager):
    pixels = np.asarray(collage((1100, 400), ("biden", 300, (10, 30)), ("collins", 300, (700, 60))))
    for face in (None, 3):
        with pytest.raises(PhotoError, match=r"1: male, about \d+; 2: female"):
            ager.choose(pixels, face)
    changed = (ager.age(ager.choose(pixels, 2), 80).pixels != pixels).any(axis=(0, 2))
    assert not changed[:650].any() and changed[820:880].all()


@settings(max_examples=12)
@given(st.integers(0, 100), st.integers(-40, 40), st.integers(0, 3), st.sampled_from([0.25, 1, 2]))
def test_any_age_tilt_turn_and_size_at_the_edge_of_a_photo(ager, to, tilt, quarters, scale):
    head = example("collins").rotate(tilt, center=(225, 120)).crop((165, 45, 400, 200))
    pixels = np.rot90(head.resize((round(235 * scale), round(155 * scale))), quarters)
    result = ager.age(pixels, to).pixels
    assert result.shape == pixels.shape and np.abs(result.astype(int) - pixels).mean() < 15


def test_a_child_and_a_guided_face_take_after_the_other_one(ager, analyzer, judge, sitters):
    def identity(pixels):
        return analyzer.analyze(pixels)[0].identity

    mother, fathers = sitters["collins"], [sitters["biden"], sitters["obama-portrait"]]
    theirs = np.array([identity(father.pixels) for father in fathers])
    for make in (lambda father: ager.child(father, mother), lambda father: ager.age(mother, 70, like=father)):
        likeness = np.array([identity(make(father).pixels) for father in fathers]) @ theirs.T
        assert (likeness.argmax(axis=0) == [0, 1]).all()
    assert judge.analyze(ager.child(mother, fathers[1], 6, "male").pixels)[0].age < 16


@pytest.mark.parametrize("age", [-1, 101, float("nan")])
def test_impossible_ages_are_refused(ager, sitters, age):
    with pytest.raises(KinlensError, match="between 0 and 100"):
        ager.age(sitters["collins"], age)


@pytest.mark.parametrize("suffix", [".jpg", ".PNG", ".webp"])
def test_files_are_upright_marked_and_without_the_photos_metadata(kinlens, tmp_path, suffix):
    tags, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags.update({0x0112: 6, 0x0132: "2001:02:03 04:05:06", 0x013B: "An artist"})
    example("biden").rotate(90, expand=True).save(tmp_path / "in.jpg", exif=tags, icc_profile=profile)
    assert kinlens("age", "in.jpg", "--to", 20, "--output", f"out{suffix}").returncode == 0
    (found,) = json.loads(subprocess.check_output(["exiftool", "-json", tmp_path / f"out{suffix}"]))
    assert found["DigitalSourceType"].endswith("/compositeWithTrainedAlgorithmicMedia")
    assert "Synthetic" in found["ImageDescription"] and not found.keys() & {"Artist", "ModifyDate", "Orientation"}
    with Image.open(tmp_path / f"out{suffix}") as result:
        assert (result.size, result.info["icc_profile"]) == (example("biden").size, profile)


def test_no_photo_is_written_over_and_the_album_ignores_results(kinlens, tmp_path):
    photo = shutil.copy(ALBUM / "collins.jpg", tmp_path)
    assert "left as it is" in kinlens("age", photo, "--to", 70, "--output", photo).stderr
    for _ in range(2):
        assert kinlens("age", photo, "--to", 70, "--like", ALBUM / "hopper.jpg").returncode == 0
    assert kinlens("child", photo, ALBUM / "biden.jpg", "--age", 5).returncode == 0
    with Library(tmp_path / "library.db") as library:
        assert organize(tmp_path, library).analyzed == 3
        assert [face.photo for face in library.faces()] == [photo]
    assert (tmp_path / "collins.jpg").read_bytes() == (ALBUM / "collins.jpg").read_bytes()


def test_a_raster_is_exact_for_a_plane():
    atlas = Prototypes().atlas
    field = Raster(atlas.points, atlas.triangles, (200, 250)).spread(atlas.points[:, :1] * 2 + 3)
    assert field[..., 0] == pytest.approx(np.tile(np.arange(200) * 2 + 3, (250, 1)), abs=0.01)


def test_every_level_survives_its_logarithm():
    assert np.array_equal(levels(logarithm(pixels := np.arange(256, dtype=np.uint8)[None])), pixels)
