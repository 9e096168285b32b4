"""Faces in a live stream. Each step runs only when the cheaper one before it is in doubt: follow, detect, describe."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import cv2
import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.faces.align import warp, window
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.detection import SAME_FACE_IOU, Detection, best_pairs, iou
from edge_runtime.faces.face import Face
from edge_runtime.faces.tracking import LEAST_MATCH, LONGEST_GAP, Track
from edge_runtime.photo.picture import Picture

SEARCH_FRAMES, SEARCH_SECONDS = 3, 0.095  # the detector runs when either has passed
SETTLED, REFRESH_FRAMES = 3, 30  # a track is described at each search until it has this many; then this often
LOOK, REACH = 32, 8  # pixels: of a face's thumbnail, and of its search in the next frame
# Correlations of thumbnails: for a face to be followed; and to need no network, alone or beside another.
FOLLOWED, UNCHANGED, UNCHANGED_IN_CROWD = 0.85, 0.75, 0.9
WEAK_MATCH = 0.3  # suffices for a face that has been in plain sight all along, as when a head turns

Known = tuple[int | None, str | None]  # a person's id and name
Namer = Callable[[list[Face]], list[Known]]


@dataclass(frozen=True, eq=False)
class TrackedFace(Face):
    """The box, score and landmarks are this frame's. The rest is pooled over the track."""

    track: int = 0
    person: int | None = None
    name: str | None = None


class LiveTrack(Track):
    def __init__(self, number: int, time: float, face: Face, found: Detection, look: Pixels) -> None:
        self.number, self.found, self.look = number, found, look
        self.known: Known = (None, None)
        self.described_look, self.described_at = look, 0
        super().__init__(time, face)

    def add(self, time: float, face: Face) -> None:
        super().add(time, face)
        self.face = replace(self.pooled(), span=None)

    def follow(self, pixels: Pixels) -> bool:
        """Move to where the thumbnail is now, if it is near."""
        matches = cv2.matchTemplate(_look(pixels, self.found, REACH), self.look, cv2.TM_CCOEFF_NORMED)
        _, best, _, place = cv2.minMaxLoc(matches)
        shift = np.subtract(place, REACH)
        if best < FOLLOWED or abs(shift).max() == REACH:
            return False
        self.found = self.found.moved(1, shift * self.found.size / LOOK)
        return True

    def seen(self, time: float, size: tuple[int, int]) -> TrackedFace:
        self.last, self.box = time, self.found.box.clip(0, np.tile(size, 2))
        now = {"box": tuple(self.box.tolist()), "score": self.found.score, "landmarks": self.found.keypoints}
        fields: dict[str, Any] = vars(self.face) | now | {"time": time, "span": (self.first, time)}
        return TrackedFace(**fields, track=self.number, person=self.known[0], name=self.known[1])


class Follower:
    def __init__(self, analyzer: FaceAnalyzer, namer: Namer | None = None) -> None:
        self._analyzer, self._namer, self._numbers = analyzer, namer, count(1)
        self._visible: list[LiveTrack] = []
        self._hidden: list[LiveTrack] = []
        self._frame, self._searched = 0, (0, 0.0)

    def update(self, time: float, pixels: Pixels) -> list[TrackedFace]:
        """The faces of the next frame, from left to right."""
        picture, (frame, then) = Picture(pixels), self._searched
        self._frame += 1
        recent = self._frame - frame < SEARCH_FRAMES and time - then < SEARCH_SECONDS
        if not (recent and self._visible and all(track.follow(pixels) for track in self._visible)):
            self._searched = self._frame, time
            self._search(time, picture)
        return sorted((track.seen(time, picture.size) for track in self._visible), key=lambda face: face.box)

    def _search(self, time: float, picture: Picture) -> None:
        tracks = self._visible + [track for track in self._hidden if time - track.last <= LONGEST_GAP]
        faces = self._analyzer.cutter.finder.find(picture)
        looks = [_look(picture.pixels(), face) for face in faces]
        boxes = np.reshape([track.box for track in tracks], (-1, 4))
        overlaps = np.reshape([iou(face.box, boxes) for face in faces], (len(faces), len(tracks)))
        touching = [np.count_nonzero(iou(face.box, np.array([other.box for other in faces]))) for face in faces]
        crowded = np.maximum(touching, np.count_nonzero(overlaps, axis=1)) > 1
        nearest = {n: tracks[m] for n, m in best_pairs(overlaps[:, : len(self._visible)], SAME_FACE_IOU).items()}

        owners = {n: track for n, track in nearest.items() if self._is_sure(track, looks[n], crowded[n])}
        doubtful = [n for n in range(len(faces)) if n not in owners]
        described = {n: self._describe(picture, faces[n]) for n in doubtful}
        free = [track for track in tracks if track not in owners.values()]
        merits = np.reshape(
            [[_merit(track, described[n]) for track in free] for n in doubtful], (len(doubtful), len(free))
        )
        for row, column in best_pairs(merits, 0).items():
            owners[doubtful[row]] = free[column]
            free[column].add(time, described[doubtful[row]])
        for n in (n for n in doubtful if n not in owners):
            if crowded[n] and any(track.count >= SETTLED and track not in owners.values() for track in tracks):
                continue  # probably someone half hidden, who is recognised once they come out
            track = nearest.get(n)
            if not (track and track not in owners.values() and _has_turned(track, described[n], looks[n])):
                track = LiveTrack(next(self._numbers), time, described[n], faces[n], looks[n])
            owners[n] = track

        for n, track in owners.items():
            track.found, track.look = faces[n], looks[n]
            if n in described:
                track.described_look, track.described_at = looks[n], self._frame
        self._visible = list(owners.values())
        self._hidden = [track for track in tracks if track not in self._visible]
        if self._namer and described and self._visible:
            for track, known in zip(self._visible, self._namer([each.face for each in self._visible]), strict=True):
                track.known = known

    def _is_sure(self, track: LiveTrack, look: Pixels, crowded: bool) -> bool:
        fresh = track.count >= SETTLED and self._frame - track.described_at < REFRESH_FRAMES
        return fresh and _likeness(look, track.described_look) > (UNCHANGED_IN_CROWD if crowded else UNCHANGED)

    def _describe(self, picture: Picture, face: Detection) -> Face:
        ((exact, crop),) = self._analyzer.cutter.cut(picture, [face])
        return self._analyzer.describe(crop, exact)


def _merit(track: LiveTrack, face: Face) -> float:
    """Positive for a match. A settled track wins over one that began while its face was half hidden."""
    margin = track.match(face) - LEAST_MATCH
    return margin + (margin > 0 and track.count >= SETTLED)


def _has_turned(track: LiveTrack, face: Face, look: Pixels) -> bool:
    return track.match(face) > WEAK_MATCH and _likeness(look, track.look) > UNCHANGED


def _look(pixels: Pixels, face: Detection, margin: int = 0) -> Pixels:
    """A thumbnail of the green channel."""
    size = LOOK + 2 * margin
    return warp(pixels, window(face.centre, face.size * size / LOOK, 0, size), size)[..., 1]


def _likeness(look: Pixels, other: Pixels) -> float:
    """Allowing for the jitter of a detector's boxes."""
    return float(cv2.matchTemplate(look, other[2:-2, 2:-2], cv2.TM_CCOEFF_NORMED).max())
