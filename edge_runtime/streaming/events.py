"""Notice when someone comes into a stream, is recognised, or goes."""

from typing import Literal, NamedTuple

from edge_runtime.faces.tracking.live import TrackedFace
from edge_runtime.faces.tracking.tracks import MAX_HIDDEN_SECONDS
from edge_runtime.streaming.frames import Frame


class Event(NamedTuple):
    """Says that a track is here, for the first time or under a new name, or that it has gone."""

    kind: Literal["here", "gone"]
    time: float  # In seconds. For a track that has gone, it is when it was last seen.
    face: TrackedFace


class Presence:
    """Remembers who is in a stream, from one frame to the next."""

    def __init__(self) -> None:
        self._present: dict[int, Event] = {}  # The last sighting of each track.

    def update(self, frame: Frame) -> list[Event]:
        """Take the next frame, and return what has changed."""
        events = []
        for face in frame.faces:
            sighting = Event("here", frame.time, face)
            before = self._present.get(face.track)
            if before is None or before.face.name != face.name:
                events.append(sighting)
            self._present[face.track] = sighting
        for track, sighting in list(self._present.items()):
            if frame.time - sighting.time > MAX_HIDDEN_SECONDS:
                del self._present[track]
                events.append(Event("gone", sighting.time, sighting.face))
        return events
