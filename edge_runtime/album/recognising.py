"""Who is in a picture that is not in the library."""

from pathlib import Path

import numpy as np

from edge_runtime.album import births
from edge_runtime.album.catalogue import Catalogue, StoredFace
from edge_runtime.album.clustering import Groups
from edge_runtime.album.grouping import load_album
from edge_runtime.album.people import stale_faces
from edge_runtime.album.renewing import catch_up
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.boxes import greedy_match
from edge_runtime.faces.face import Face
from edge_runtime.faces.tracking.live import Recognition
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.dates import fractional_year
from edge_runtime.photo.video import open_media


class Recogniser:
    def __init__(self, library: Catalogue, model: ModelSpec) -> None:
        database = library.database
        if stale_faces(database, model.id):
            catch_up(database, model)
        album = load_album(database, model)
        known = np.flatnonzero(album.people)
        self._people, self._linker, self._baseline = album.people[known], album.linker.among(known), album.baseline
        self._names = dict(map(tuple, database.run("SELECT id, name FROM people")))

    def identify(self, faces: list[Face]) -> list[Recognition]:
        """Each face of one picture gets the person whom `organize` would give it to."""
        if not len(self._people):
            return [Recognition()] * len(faces)
        years, weights, ages, spreads = np.array(
            [(fractional_year(f.taken) if f.taken else np.nan, f.quality, f.age, np.ptp(f.age_range)) for f in faces]
        ).T
        self._baseline.remove(identities := np.array([face.identity for face in faces]), ages)
        margins = self._linker.margins_of(
            Groups.of_faces(identities, weights, births.face_births(years, ages, spreads), [])
        )
        in_video = {n: int(row.argmax()) for n, row in enumerate(margins) if faces[n].span and (row > 0).any()}
        people = {n: int(self._people[place]) for n, place in (greedy_match(margins, 0) | in_video).items()}
        return [Recognition(people.get(n), self._names.get(people.get(n))) for n in range(len(faces))]


def recognise(library: Catalogue, path: Path) -> list[StoredFace]:
    """With the model and the detector of the last scan."""
    media, analyzer = open_media(path), FaceAnalyzer(1, *library.last_settings())
    if not (faces := analyzer.analyze(media)):
        return []
    date, source = (media.taken.date, media.taken.source) if media.taken else (None, None)
    return [
        StoredFace(0, str(path), f.box, *known, f.age, f.age_range, f.gender, f.quality, date, source, f.time)
        for f, known in zip(faces, Recogniser(library, analyzer.spec).identify(faces), strict=True)
    ]
