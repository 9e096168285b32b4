from edge_runtime.faces.tracking.tracks import Track, match_tracks
from tests.helpers import made_face


def test_a_preferred_track_wins_only_if_it_is_similar_enough():
    face = made_face([1, 0])
    same, alike, other = (Track(0, made_face(identity)) for identity in ([1, 0], [1, 1], [0, 1]))
    tracks = [same, alike, other]
    assert match_tracks([face], tracks) == {0: 0}
    assert match_tracks([face], tracks, preferred=[alike]) == {0: 1}
    assert match_tracks([face], tracks, preferred=[other]) == {0: 0}


def test_a_track_takes_one_face_of_a_frame():
    assert match_tracks([made_face([1, 0.5]), made_face([1, 0])], [Track(0, made_face([1, 0]))]) == {1: 0}
