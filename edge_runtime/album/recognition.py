"""Recognise a library's people in pictures that are not in the library."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from edge_runtime.album.grouping.groups import Groups
from edge_runtime.album.grouping.update import load_album
from edge_runtime.album.records import ScanSettings, StoredFace
from edge_runtime.album.store import people
from edge_runtime.album.store.database import Database
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.births import face_births
from edge_runtime.faces.boxes import greedy_match
from edge_runtime.faces.face import Face
from edge_runtime.faces.tracking.live import Recognition
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.dates import fractional_year
from edge_runtime.photo.video import open_media


class Recogniser:
    """Holds a snapshot of a library's people. It does not use the database again."""

    def __init__(self, database: Database, model: ModelSpec) -> None:
        album = load_album(database, model)
        groups = np.flatnonzero(album.person_of_group)
        rows = people.all_rows(database)
        self._people = [Recognition(id, rows[id].name) for id in album.person_of_group[groups].tolist()]
        self._linker = album.linker.with_groups(album.linker.groups.take(groups))
        self._baseline = album.baseline

    def identify(self, faces: list[Face]) -> list[Recognition]:
        """Give each face of one picture the person whom `organize` would give it to."""
        if not self._people:
            return [Recognition()] * len(faces)
        ages = np.array([face.age for face in faces])
        identities = np.array([face.identity for face in faces])
        self._baseline.remove(identities, ages)
        births = face_births(
            years=np.array([fractional_year(face.taken) if face.taken else np.nan for face in faces]),
            ages=ages,
            range_widths=np.array([np.ptp(face.age_range) for face in faces]),
        )
        qualities = np.array([face.quality for face in faces])
        margins = self._linker.margins_of(Groups.of_faces(identities, qualities, births, [set() for _ in faces]))

        # No one is twice in a photo, but they may appear many times in a video, and on many pages and prints.
        matches = greedy_match(margins, min_score=0)
        for index, face in enumerate(faces):
            if (face.span or face.page > 1 or face.print_number) and margins[index].max() > 0:
                matches[index] = int(margins[index].argmax())
        return [self._people[matches[index]] if index in matches else Recognition() for index in range(len(faces))]


def recognise_file(
    path: Path, settings: ScanSettings, make_recogniser: Callable[[ModelSpec], Recogniser]
) -> list[StoredFace]:
    """Analyse a photo or a video, and return its faces with their people. They have the id 0."""
    media = open_media(path)
    analyzer = FaceAnalyzer(model=settings.model, detector=settings.detector)
    faces = analyzer.analyze(media)
    if not faces:
        return []
    return [
        StoredFace(
            id=0,
            photo=str(path),
            box=face.box,
            person=recognition.person,
            name=recognition.name,
            age=face.age,
            age_range=face.age_range,
            gender=face.gender,
            quality=face.quality,
            taken=face.taken,
            taken_source=media.taken.source if media.taken else None,
            time=face.time,
            page=face.page,
        )
        for face, recognition in zip(faces, make_recogniser(analyzer.spec).identify(faces), strict=True)
    ]
