"""Grouping from arrays and records, with no database."""

import numpy as np
import pytest

from edge_runtime.album.grouping.album import build_album
from edge_runtime.album.grouping.assigning import assign_clusters, link_new_faces
from edge_runtime.album.grouping.review import near_misses
from edge_runtime.album.store.records import GroupingFace, PersonRow, Refusal

ANN, BOB = np.eye(2)
THRESHOLD = 0.25


def face(id, person=None, **fields):
    """By default it is new, clear and undated, and alone in its photo."""
    usual = {"grouped": False, "quality": 0.9, "age": 30, "range_width": 10, "prominent": True, "photo": id}
    undated = {"taken": None, "year": None, "first_seen": None, "last_seen": None}
    return GroupingFace(id, person, content=str(id), **usual | undated | fields)


def album_of(faces, looks, corrected=(), refusals=(), born=None):
    people = {each.person: PersonRow(each.person, None, born, None, each.person in corrected) for each in faces}
    return build_album(faces, np.array(looks, np.float32), people, refusals, THRESHOLD)


def assigned(faces, looks, corrected=(), former=None, **more):
    _, clusters = link_new_faces(album_of(faces, looks, corrected, **more))
    return [(each.person, each.faces, each.absorbed) for each in assign_clusters(clusters, corrected, former or {})]


def test_a_new_face_joins_its_person_and_a_stranger_is_someone_new():
    faces = [face(1, person=7, grouped=True), face(2), face(3)]
    assert assigned(faces, [ANN, ANN, BOB]) == [(7, [2], []), (None, [3], [])]


@pytest.mark.parametrize(
    ("second", "rules"),
    [
        (face(2, photo=1), {}),
        (face(2), {"refusals": [Refusal(face=2, person=7)]}),
        (face(2, year=1980.5), {"born": "1990"}),
    ],
    ids=["same photo", "refused", "before the birth"],
)
def test_what_keeps_a_look_alike_from_a_person(second, rules):
    assert assigned([face(1, person=7, grouped=True), second], [ANN, ANN], **rules) == [(None, [2], [])]


@pytest.mark.parametrize(("start", "people"), [(1.0, 2), (3.0, 1)])
def test_two_faces_of_a_video_are_two_people_only_if_seen_at_once(start, people):
    faces = [face(1, first_seen=0.0, last_seen=2.0), face(2, photo=1, first_seen=start, last_seen=4.0)]
    assert len(assigned(faces, [ANN, ANN])) == people


def test_a_corrected_person_absorbs_a_larger_one_but_never_another_corrected_one():
    faces = [face(1, person=7), face(2, person=7), face(3, person=8)]
    assert assigned(faces, [ANN] * 3) == [(7, [], [8])]
    assert assigned(faces, [ANN] * 3, corrected={8}) == [(8, [], [7])]
    assert assigned(faces, [ANN] * 3, corrected={7, 8}) == [(7, [], []), (8, [], [])]


def test_the_background_makes_a_person_only_on_a_second_day():
    def seen_on(*days):
        return assigned([face(id, prominent=False, taken=day) for id, day in enumerate(days, 1)], [ANN] * len(days))

    assert seen_on("2020-05-01T10:00:00", "2020-05-01T11:00:00") == []
    assert seen_on("2020-05-01T10:00:00", "2020-05-02T10:00:00") == [(None, [1, 2], [])]


def test_the_larger_part_of_a_regrouped_person_keeps_the_id():
    found = assigned([face(1), face(2), face(3)], [BOB, ANN, ANN], former={1: 7, 2: 7, 3: 7})
    assert found == [(7, [2, 3], []), (None, [1], [])]


def test_only_people_who_nearly_merged_are_asked_about():
    faces = [face(id, person=id, grouped=True) for id in (1, 2, 3)]
    album = album_of(faces, [[1, 0, 0], [0.33, 0.944, 0], [0, 0, 1]])
    chances = near_misses(album.linker, album.person_of_group, np.arange(3))
    assert list(chances) == [(1, 2)]
    assert 0.1 < chances[1, 2] < 0.5
