from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime import KinlensError
from tests.helpers import collage, example, made_face, write_video

ALIKE = made_face([1, 0]), made_face([0.15, 1])


def test_one_photos_light_does_not_pass_for_resemblance(analyzer):
    apart, together = (
        [replace(face, picture=n) for face, n in zip(ALIKE, pictures, strict=True)] for pictures in ("ab", "aa")
    )
    assert analyzer.compare(*together).related < analyzer.compare(*apart).related
    pixels = np.asarray(collage((640, 360), ("biden", 300, (10, 30)), ("collins", 280, (340, 60))))
    first, second, again, _ = (*analyzer.analyze(pixels), *analyzer.analyze(pixels))
    assert first.picture == second.picture != again.picture


def test_two_parents_say_more_than_one(analyzer):
    child, father, mother = made_face([0.15, 0.15, 1]), made_face([1, 0, 0]), made_face([0, 1, 0])
    assert analyzer.child_of(child, father, mother) > analyzer.compare(child, father).related > 0.5
    assert analyzer.child_of(child, father, father) == pytest.approx(analyzer.compare(child, father).related, abs=0.01)


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ((8, 0.1, None), (38, 0.9, None), "father, daughter"),
        ((30, 0.1, "1970"), (30, 0.9, "2000"), "mother, son"),
        ((5, 0.9, "1950"), (5, 0.1, "2010"), "grandfather, granddaughter"),
        ((10, 0.9, "1980"), (42, 0.9, "2010"), "brothers"),
    ],
)
def test_the_relation_follows_births_and_genders(analyzer, first, second, relation):
    a, b = (
        replace(face, age=age, age_range=(age - 3, age + 3), maleness=male, taken=taken)
        for face, (age, male, taken) in zip(ALIKE, (first, second), strict=True)
    )
    assert analyzer.compare(a, b).relation == relation


@given(st.floats(0, 100), st.floats(0, 100), st.floats(0, 1), st.integers(1, 4))
def test_a_comparison_is_symmetric_and_its_relations_add_up(analyzer, age, other, maleness, count):
    a, b = replace(ALIKE[0], age=age, maleness=maleness), [replace(ALIKE[1], age=other) for _ in range(count)]
    one, back = analyzer.compare(a, b), analyzer.compare(b, a)
    assert (len(one.relations), sum(one.relations.values())) == (11, pytest.approx(1))
    assert (one.related, one.relations) == (pytest.approx(back.related), pytest.approx(back.relations))


def test_the_main_person_of_a_folder_and_of_a_video(analyzer, tmp_path):
    pair = collage((640, 360), ("biden", 300, (10, 30)), ("obama-portrait", 200, (380, 60)))
    pair.save(tmp_path / "pair.jpg")
    example("obama-congress").save(tmp_path / "alone.jpg")
    obama, biden = analyzer.main_person(tmp_path), analyzer.main_person(write_video(tmp_path / "clip.mp4", [pair] * 10))
    assert (len(obama), len(biden)) == (2, 1)
    assert (
        analyzer.compare(obama, biden).same_person
        < 0.5
        < analyzer.compare(analyzer.main_person(tmp_path / "pair.jpg"), biden).same_person
    )
    with pytest.raises(KinlensError, match="at least one face"):
        analyzer.compare([], biden)
