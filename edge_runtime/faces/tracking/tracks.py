"""Pool one face over many frames, and match a frame's faces to such tracks. Videos and streams both build on this."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from edge_runtime.arrays import unit
from edge_runtime.faces.boxes import greedy_match, iou
from edge_runtime.faces.face import Face

MAX_HIDDEN_SECONDS = 2.0  # A face may be hidden for this long, and stay one appearance.
# A face continues a track when its identity cosine, plus a share of the boxes' IoU, is high enough.
# The IoU alone never is, so a cut to someone else in the same place starts a new track.
IOU_WEIGHT = 0.2
MIN_SIMILARITY = 0.45
AVERAGED_FIELDS = ("age", "age_range", "maleness", "identity", "kinship")


class Track:
    """Pools the sightings of one face. It keeps only sums, weighted by quality, so its size does not grow."""

    def __init__(self, time: float, face: Face) -> None:
        self.first_seen = time
        self.count = 0  # The faces that have been added.
        self._weight = 0.0
        self._clearest = replace(face, time=time)
        self._sums = {name: np.zeros_like(getattr(face, name), np.float32) for name in AVERAGED_FIELDS}
        self.add(time, face)

    def add(self, time: float, face: Face) -> None:
        """Take in the face as it was described at `time` seconds."""
        self.last_seen = time
        self.box = np.array(face.box)
        self.count += 1
        self._weight += face.quality
        for name, total in self._sums.items():
            total += face.quality * np.asarray(getattr(face, name))
        if face.quality > self._clearest.quality:
            self._clearest = replace(face, time=time)

    def is_alive(self, time: float) -> bool:
        """Tell whether a face at `time` seconds could still continue the track."""
        return time - self.last_seen <= MAX_HIDDEN_SECONDS

    def similarity(self, face: Face) -> float:
        """Score how well a face continues the track, by its identity and a little by its place."""
        return float(unit(self._sums["identity"]) @ face.identity + IOU_WEIGHT * iou(self.box, np.array(face.box)))

    def pooled(self) -> Face:
        """Return the clearest sighting, with the ages, the gender and the embeddings averaged over all of them."""
        means = {name: total / self._weight for name, total in self._sums.items()}
        return replace(
            self._clearest,
            age=float(means["age"]),
            age_range=tuple(means["age_range"].tolist()),
            maleness=float(means["maleness"]),
            identity=unit(means["identity"]),
            kinship=unit(means["kinship"]),
            span=(self.first_seen, self.last_seen),
        )


def match_tracks(faces: Sequence[Face], tracks: Sequence[Track], preferred: Collection[Track] = ()) -> dict[int, int]:
    """Return the index of the track that each face continues, for the faces that continue one.

    A `preferred` track that is similar enough wins over the others.
    """
    margins = np.zeros((len(faces), len(tracks)))
    for column, track in enumerate(tracks):
        margins[:, column] = [track.similarity(face) - MIN_SIMILARITY for face in faces]
        if track in preferred:
            margins[margins[:, column] > 0, column] += 1
    return greedy_match(margins, min_score=0)
