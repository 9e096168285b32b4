import pytest

from edge_runtime.faces.tracking.video import appearances, searched_frames
from edge_runtime.photo.video import Stretch
from tests.helpers import made_face


def test_people_who_cross_keep_their_own_tracks():
    def at(x):
        return (x, 0, x + 50, 50)

    frames = [(t / 2, [made_face([1, 0], at(20 * t), age=10), made_face([0, 1], at(100 - 20 * t))]) for t in range(6)]
    assert [(face.age, face.span) for face in appearances(frames)] == [
        (pytest.approx(age), (0, 2.5)) for age in (10, 30)
    ]


def test_clear_frames_count_for_more():
    (face,) = appearances([(0, [made_face([1], age=20, quality=0.1)]), (1, [made_face([1], age=30, quality=0.9)])])
    assert (face.age, face.time) == (pytest.approx(29), 1)


def test_a_weak_face_in_one_frame_is_dropped():
    assert appearances([(0, []), (1, [made_face([1], score=0.6)]), (2, [])]) == []


def test_a_stretch_is_searched_closely_only_where_someone_comes_or_goes():
    ann, bob = made_face([1, 0]), made_face([0, 1])
    shown = [[ann], [ann], [bob], [bob], [ann, bob], [], []]  # These stand in for the pixels too.
    stretches = [Stretch(time, faces, lambda time=time: [(time + 0.5, [])]) for time, faces in enumerate(shown)]
    assert [time for time, _ in searched_frames(stretches, list)] == [0, 1, 1.5, 2, 3, 3.5, 4, 4.5, 5, 6]
