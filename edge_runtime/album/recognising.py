"""Who is in a photo that is not in the library."""

from functools import partial
from pathlib import Path

import numpy as np

from edge_runtime.album import births
from edge_runtime.album.catalogue import Catalogue, StoredFace
from edge_runtime.album.clustering import Groups
from edge_runtime.album.grouping import group_faces, load_album
from edge_runtime.album.progress import scan_lock
from edge_runtime.album.renewing import renew_faces
from edge_runtime.faces.analyzer import FaceAnalyzer, open_media
from edge_runtime.faces.detection import best_pairs
from edge_runtime.photo.dates import fractional_year


def recognise(library: Catalogue, path: Path) -> list[StoredFace]:
    """Each face gets the person whom `organize` would give it to, with the model of the last scan."""
    database, media = library.database, open_media(path)
    make = partial(FaceAnalyzer, 1, *library.last_settings())
    analyzer = make()
    if not (faces := analyzer.analyze(media)):
        return []
    if not database.run("SELECT 1 FROM faces WHERE model = ? LIMIT 1", analyzer.spec.id):
        with scan_lock(library.path):
            renew_faces(database, analyzer.spec.id, make, None, progress=True)
            group_faces(database, analyzer.spec)

    album, taken = load_album(database, analyzer.spec), media.taken
    weights, ages, spreads = np.array([(face.quality, face.age, np.ptp(face.age_range)) for face in faces]).T
    dates = births.face_births(np.full(len(faces), fractional_year(taken.date) if taken else np.nan), ages, spreads)
    linker, known = album.linker, np.flatnonzero(album.people)
    album.baseline.remove(identities := np.array([face.identity for face in faces]), ages)
    new = linker.groups.extend(Groups.of_faces(identities, weights, dates, []))
    margins = linker.margins(new[:, None], known, linker.shrunk(new) @ linker.shrunk(known).T)
    in_video = {face: int(row.argmax()) for face, row in enumerate(margins) if faces[face].span and (row > 0).any()}
    people = {face: int(album.people[known[place]]) for face, place in (best_pairs(margins, 0) | in_video).items()}
    names = dict(map(tuple, database.run("SELECT id, name FROM people")))
    date, source = (taken.date, taken.source) if taken else (None, None)
    return [
        StoredFace(
            *(0, str(path), face.box, people.get(place), names.get(people.get(place)), face.age, face.age_range),
            *(face.gender, face.quality, date, source, face.time),
        )
        for place, face in enumerate(faces)
    ]
