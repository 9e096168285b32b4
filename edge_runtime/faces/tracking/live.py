"""Track faces in a live stream. There are three steps: follow, detect and describe.

Each step runs only when the cheaper one before it is in doubt.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.boxes import SAME_FACE_IOU, clip_box, greedy_match, iou
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.face import Face
from edge_runtime.faces.tracking import thumbnails
from edge_runtime.faces.tracking.tracks import Track, match_tracks
from edge_runtime.photo.picture import Picture

# The detector runs when either has passed, so that a newcomer is seen within about a tenth of a second.
DETECT_EVERY_FRAMES = 3
DETECT_EVERY_SECONDS = 0.095
CONFIRMED_COUNT = 3  # A new track is described at each detection, until it has this many faces.
DESCRIBE_EVERY_FRAMES = 30  # After that, it is described this often.
# A face needs no network while its thumbnail correlates this well with the one that was last described.
UNCHANGED_CORRELATION = 0.75
UNCHANGED_CORRELATION_IN_CROWD = 0.9  # Beside another face, a mix-up is likelier.
MIN_TURNED_SIMILARITY = 0.3  # It suffices for a face that has been in plain sight all along, as when a head turns.


class Recognition(NamedTuple):
    """Says who a face is in a library. A stranger has neither an id nor a name."""

    person: int | None = None
    name: str | None = None


Recognise = Callable[[list[Face]], list[Recognition]]  # It takes all the faces of one frame.


@dataclass(frozen=True, eq=False)
class TrackedFace(Face):
    """Describes a face in one frame. Its box, score and landmarks are that frame's, and the rest is its track's."""

    track: int = 0  # Tracks are numbered from 1.
    person: int | None = None
    name: str | None = None


@dataclass
class Sighting:
    """Holds one detection of the current frame, while its track is being chosen."""

    detection: Detection
    thumbnail: Pixels
    is_crowded: bool  # It touches another face, or more than one track.
    nearest: "LiveTrack | None"  # The visible track that was in the same place.


class LiveTrack(Track):
    """Adds to a track what is needed to follow it between detections."""

    def __init__(self, number: int, time: float, face: Face, sighting: Sighting) -> None:
        self.number = number
        self.detection = sighting.detection
        self.thumbnail = sighting.thumbnail
        self.described_thumbnail = sighting.thumbnail
        self.described_in_frame = 0
        self.recognition = Recognition()
        super().__init__(time, face)

    @property
    def is_confirmed(self) -> bool:
        """Tell whether enough faces are pooled for the track's identity to be trusted."""
        return self.count >= CONFIRMED_COUNT

    def add(self, time: float, face: Face) -> None:
        """Take in a described face, and pool the track anew as `self.face`."""
        super().add(time, face)
        self.face = replace(self.pooled(), span=None)

    def follow(self, pixels: Pixels) -> bool:
        """Move to where the thumbnail is in a new frame, and tell whether it was found."""
        moved = thumbnails.follow(pixels, self.detection, self.thumbnail)
        self.detection = moved or self.detection
        return moved is not None

    def show(self, time: float, frame_size: tuple[int, int]) -> TrackedFace:
        """Note that the track is visible at `time` seconds, and return its face in that frame."""
        self.last_seen = time
        self.box = clip_box(self.detection.box, frame_size)
        fields: dict[str, Any] = vars(self.face) | {
            "box": tuple(self.box.tolist()),
            "score": self.detection.score,
            "landmarks": self.detection.keypoints,
            "time": time,
            "span": (self.first_seen, time),
        }
        return TrackedFace(**fields, track=self.number, person=self.recognition.person, name=self.recognition.name)


class LiveTracker:
    """Tracks the faces of one stream, a frame at a time. `recognise` gives them their names."""

    def __init__(self, analyzer: FaceAnalyzer, recognise: Recognise | None = None) -> None:
        self._analyzer = analyzer
        self._recognise = recognise
        self._track_numbers = count(1)
        self._visible: list[LiveTrack] = []
        self._hidden: list[LiveTrack] = []
        self._frame = 0
        self._detected_in_frame = 0
        self._detected_at = 0.0

    def update(self, time: float, pixels: Pixels) -> list[TrackedFace]:
        """Take the next frame, at `time` seconds, and return its faces from left to right."""
        picture = Picture(pixels)
        self._frame += 1
        is_due = (
            self._frame - self._detected_in_frame >= DETECT_EVERY_FRAMES
            or time - self._detected_at >= DETECT_EVERY_SECONDS
        )
        if is_due or not self._visible or not all(track.follow(pixels) for track in self._visible):
            self._detected_in_frame = self._frame
            self._detected_at = time
            self._detect(time, picture)
        return sorted((track.show(time, picture.size) for track in self._visible), key=lambda face: face.box)

    def _detect(self, time: float, picture: Picture) -> None:
        """Run the detector, and give each face that it finds to a track."""
        tracks = self._visible + [track for track in self._hidden if track.is_alive(time)]
        sightings = self._sightings(picture, tracks)

        # A face that has stayed in its place and looks the same keeps its track. The others are described.
        assigned: dict[int, LiveTrack] = {}
        described: dict[int, Face] = {}
        for index, sighting in enumerate(sightings):
            if sighting.nearest and self._is_unchanged(sighting.nearest, sighting):
                assigned[index] = sighting.nearest
            else:
                (cropped,) = self._analyzer.cropper.crop(picture, [sighting.detection])
                face = self._analyzer.describe(cropped.pixels, cropped.detection)
                if face.is_human:
                    described[index] = face
        self._assign_by_identity(time, described, tracks, assigned)
        for index, face in described.items():
            if index not in assigned:
                free = [track for track in tracks if track not in assigned.values()]
                if track := self._track_for_unmatched(time, face, sightings[index], free):
                    assigned[index] = track

        for index, track in assigned.items():
            track.detection = sightings[index].detection
            track.thumbnail = sightings[index].thumbnail
            if index in described:
                track.described_thumbnail = track.thumbnail
                track.described_in_frame = self._frame
        self._visible = list(assigned.values())
        self._hidden = [track for track in tracks if track not in self._visible]
        if self._recognise and described and self._visible:
            recognitions = self._recognise([track.face for track in self._visible])
            for track, recognition in zip(self._visible, recognitions, strict=True):
                track.recognition = recognition

    def _sightings(self, picture: Picture, tracks: list[LiveTrack]) -> list[Sighting]:
        """Detect the faces, and relate them by their boxes to `tracks`, of which the visible ones come first."""
        detections = self._analyzer.cropper.detector.detect(picture)
        face_boxes = np.array([detection.box for detection in detections])
        track_boxes = np.reshape([track.box for track in tracks], (-1, 4))
        overlaps = np.reshape([iou(box, track_boxes) for box in face_boxes], (len(detections), len(tracks)))
        nearest = greedy_match(overlaps[:, : len(self._visible)], SAME_FACE_IOU)
        sightings = []
        for index, detection in enumerate(detections):
            faces_touched = np.count_nonzero(iou(detection.box, face_boxes))  # It touches itself too.
            tracks_touched = np.count_nonzero(overlaps[index])
            sighting = Sighting(
                detection=detection,
                thumbnail=thumbnails.thumbnail(picture.pixels(), detection),
                is_crowded=bool(faces_touched > 1 or tracks_touched > 1),
                nearest=tracks[nearest[index]] if index in nearest else None,
            )
            sightings.append(sighting)
        return sightings

    def _is_unchanged(self, track: LiveTrack, sighting: Sighting) -> bool:
        if not track.is_confirmed or self._frame - track.described_in_frame >= DESCRIBE_EVERY_FRAMES:
            return False
        needed = UNCHANGED_CORRELATION_IN_CROWD if sighting.is_crowded else UNCHANGED_CORRELATION
        return thumbnails.correlation(sighting.thumbnail, track.described_thumbnail) > needed

    def _assign_by_identity(
        self, time: float, described: dict[int, Face], tracks: list[LiveTrack], assigned: dict[int, LiveTrack]
    ) -> None:
        """Add the described faces to the free tracks that they match, and enter those in `assigned`."""
        free = [track for track in tracks if track not in assigned.values()]
        # A confirmed track wins over one that began while its face was half hidden.
        confirmed = [track for track in free if track.is_confirmed]
        indices = list(described)
        for row, column in match_tracks(list(described.values()), free, preferred=confirmed).items():
            assigned[indices[row]] = free[column]
            free[column].add(time, described[indices[row]])

    def _track_for_unmatched(
        self, time: float, face: Face, sighting: Sighting, free: list[LiveTrack]
    ) -> LiveTrack | None:
        """Choose a track for a face whose identity matches none: the one in its place, a new one, or none yet."""
        if sighting.is_crowded and any(track.is_confirmed for track in free):
            return None  # It is probably someone half hidden, who is recognised once they come out.
        nearest = sighting.nearest
        has_only_turned = (
            nearest is not None
            and nearest in free
            and nearest.similarity(face) > MIN_TURNED_SIMILARITY
            and thumbnails.correlation(sighting.thumbnail, nearest.thumbnail) > UNCHANGED_CORRELATION
        )
        return nearest if has_only_turned else LiveTrack(next(self._track_numbers), time, face, sighting)
