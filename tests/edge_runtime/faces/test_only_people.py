"""The short-range detector takes scikit-image's cat for a face, and the face network must overrule it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from skimage.data import chelsea

from edge_runtime import FaceAnalyzer, Library, organize, stream
from edge_runtime.faces.align import TEMPLATE
from edge_runtime.faces.humans import human_faces
from edge_runtime.inference.tiers import TIERS
from edge_runtime.photo.picture import Picture
from tests.helpers import ALBUM, ROOT, example, made_face

RELEASED = ROOT / "tests/released/default.tflite"  # It has no output `human`.


@pytest.mark.parametrize("tier", TIERS)
def test_a_cat_is_no_one(tier):
    analyzer = FaceAnalyzer(model=tier, detector="short")
    (cat,) = analyzer.cropper.crop(Picture(chelsea()))
    assert not analyzer.describe(cat.pixels).is_human
    assert analyzer.analyze(chelsea()) == []


def test_only_a_small_face_among_people_gets_the_benefit_of_the_doubt():
    person = replace(made_face([1], age=1), landmarks=TEMPLATE)
    dog = replace(person, age=2, is_human=False)
    blur = replace(dog, age=3, landmarks=TEMPLATE / 3)
    assert [(face.age, face.is_human) for face in human_faces([person, dog, blur])] == [(1, True), (3, True)]
    assert human_faces([dog, blur]) == []


def test_a_stream_tracks_the_person_and_not_the_cat():
    frames = [chelsea()] * 4 + [np.asarray(example("hopper"))] * 4
    assert [len(frame.faces) for frame in stream(frames, detector="short")] == [0] * 4 + [1] * 4


@pytest.mark.parametrize(("name", "kept"), [(None, [None]), ("Chelsea", [None, "Chelsea"])])
def test_a_cat_in_an_older_library_goes_unless_it_was_named(name, kept, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    Image.fromarray(chelsea()).save(photos / "cat.png")
    shutil.copy(ALBUM / "hopper.jpg", photos)
    with Library(tmp_path / "library.db") as library:
        organize(photos, library, RELEASED, "short")
        (cat,) = library.who(photos / "cat.png")
        assert len(library.people()) == 2
        if name:
            library.name(cat.person, name)
        organize(photos, library, detector="short")
        assert sorted((person.name for person in library.people()), key=bool) == kept
