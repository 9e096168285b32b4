"""Follow faces through the frames of a video."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from edge_runtime.arrays import unit
from edge_runtime.faces.detection import iou
from edge_runtime.faces.face import Face

LONGEST_GAP = 2.0  # seconds for which a face may be hidden and stay one appearance
# A face continues a track when its cosine, plus this share of the boxes' overlap, is high enough.
# Overlap alone never is, so a cut to someone else in the same place starts a new track.
OVERLAP_WEIGHT, LEAST_MATCH = 0.2, 0.45
SURE_SCORE = 0.8  # a weaker face that shows in one frame of many is dropped
POOLED = ("age", "age_range", "maleness", "identity", "kinship")


class Track:
    """Keeps sums, weighted by quality, so that its size does not grow."""

    def __init__(self, time: float, face: Face) -> None:
        self.first, self.count, self._weight = time, 0, 0.0
        self._best = replace(face, time=time)
        self._sums = {name: np.zeros_like(getattr(face, name), np.float32) for name in POOLED}
        self.add(time, face)

    def add(self, time: float, face: Face) -> None:
        self.last, self.box = time, np.array(face.box)
        self.count += 1
        self._weight += face.quality
        for name, total in self._sums.items():
            total += face.quality * np.asarray(getattr(face, name))
        if face.quality > self._best.quality:
            self._best = replace(face, time=time)

    def match(self, face: Face) -> float:
        return float(unit(self._sums["identity"]) @ face.identity + OVERLAP_WEIGHT * iou(self.box, np.array(face.box)))

    def pooled(self) -> Face:
        means = {name: total / self._weight for name, total in self._sums.items()}
        return replace(
            self._best,
            age=float(means["age"]),
            age_range=tuple(means["age_range"].tolist()),
            maleness=float(means["maleness"]),
            identity=unit(means["identity"]),
            kinship=unit(means["kinship"]),
            span=(self.first, self.last),
        )


def appearances(frames: Iterable[tuple[float, list[Face]]]) -> list[Face]:
    """One pooled face for each stretch of time in which someone is seen, in order of first sight."""
    tracks: list[Track] = []
    live: list[Track] = []
    frame_count = 0
    for time, faces in frames:
        frame_count += 1
        live = [track for track in live if time - track.last <= LONGEST_GAP]
        waiting = set(faces)
        matches = [(track.match(face), track, face) for track in live for face in faces]
        for match, track, face in sorted(matches, key=lambda each: -each[0]):
            if match >= LEAST_MATCH and face in waiting and track.last < time:
                track.add(time, face)
                waiting.remove(face)
        started = [Track(time, face) for face in faces if face in waiting]
        tracks += started
        live += started
    pooled = [(track.count, track.pooled()) for track in tracks]
    return [face for count, face in pooled if count > 1 or frame_count < 3 or face.score >= SURE_SCORE]
