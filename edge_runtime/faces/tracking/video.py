"""Reduce the faces in a video's frames to one for each appearance."""

from collections.abc import Callable, Iterable, Iterator

from edge_runtime.arrays import Pixels
from edge_runtime.faces.face import Face
from edge_runtime.faces.tracking.tracks import Track, match_tracks
from edge_runtime.photo.video import Stretch

# A face that shows in only one frame is probably false, unless the detector is sure or the video is very short.
MIN_LONE_SCORE = 0.8
SHORT_VIDEO_FRAMES = 3


def searched_frames(
    stretches: Iterable[Stretch], find_faces: Callable[[Pixels], list[Face]]
) -> Iterator[tuple[float, list[Face]]]:
    """Yield the time and the faces of each frame that is worth a search, in order.

    The rest of a stretch is searched only if someone comes or goes between its first frame and the next stretch.
    """
    earlier: Stretch | None = None
    earlier_faces: list[Face] = []
    for stretch in stretches:
        faces = find_faces(stretch.pixels)
        if earlier and earlier.rest and not _are_same_people(earlier_faces, faces):
            yield from ((time, find_faces(pixels)) for time, pixels in earlier.rest())
        yield stretch.time, faces
        earlier = stretch
        earlier_faces = faces


def appearances(frames: Iterable[tuple[float, list[Face]]]) -> list[Face]:
    """Return one pooled face for each stretch of time in which someone is seen, in order of first sight.

    Each frame is its time in seconds, and its faces.
    """
    tracks: list[Track] = []
    alive: list[Track] = []
    frame_count = 0
    for time, faces in frames:
        frame_count += 1
        alive = [track for track in alive if track.is_alive(time)]
        matches = match_tracks(faces, alive)
        for index, face in enumerate(faces):
            if index in matches:
                alive[matches[index]].add(time, face)
            else:
                track = Track(time, face)
                tracks.append(track)
                alive.append(track)

    found = []
    for track in tracks:
        face = track.pooled()
        if track.count > 1 or frame_count < SHORT_VIDEO_FRAMES or face.score >= MIN_LONE_SCORE:
            found.append(face)
    return found


def _are_same_people(before: list[Face], after: list[Face]) -> bool:
    return len(before) == len(after) == len(match_tracks(after, [Track(0, face) for face in before]))
