from edge_runtime import Frame, TrackedFace
from edge_runtime.streaming.events import Presence
from tests.helpers import made_face


def test_a_track_is_announced_when_it_comes_gets_a_name_and_has_gone():
    stranger = TrackedFace(**vars(made_face([1])), track=1)
    ann = TrackedFace(**vars(made_face([1])), track=1, name="Ann")
    frames = {0: [stranger], 1: [stranger], 2: [], 3: [ann], 4: [], 5.5: [], 6: []}
    presence = Presence()
    events = [
        (time, event.kind, event.time, event.face.name)
        for number, (time, faces) in enumerate(frames.items())
        for event in presence.update(Frame(number, time, None, faces))
    ]
    assert events == [(0, "here", 0, None), (3, "here", 3, "Ann"), (5.5, "gone", 3, "Ann")]
