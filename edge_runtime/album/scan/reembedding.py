"""Describe a library's faces again when the model changes. They keep their ids, people and corrections."""

from collections.abc import Callable
from functools import partial

import numpy as np
from tqdm import tqdm

from edge_runtime.album.grouping.update import group_faces
from edge_runtime.album.scan.progress import scan_lock, scan_progress
from edge_runtime.album.store import embeddings, faces
from edge_runtime.album.store.database import Database
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.face import Face
from edge_runtime.faces.humans import is_plainly_not_human
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.jpeg import decode_jpeg


def catch_up(database: Database, model: ModelSpec) -> None:
    """Describe and group the faces of an earlier model again, so that a question after an upgrade has an answer.

    A running scan does that itself, so it is waited for only while it has described no face yet.
    """
    if scan_progress(database) and embeddings.has_faces_of(database, model.id):
        return
    with scan_lock(database.path):
        reembed_faces(database, model.id, partial(FaceAnalyzer, model=model.path), workers=None, progress=True)
        group_faces(database, model)


def reembed_faces(
    database: Database, model: str, make_analyzer: Callable[[], FaceAnalyzer], workers: int | None, progress: bool
) -> None:
    """Describe each face that the model with this id has not, from its stored crop. The photos are not needed."""
    stale = embeddings.stale_faces(database, model)
    described = map_on_threads(_describe, embeddings.stored_crops(database, stale), make_analyzer, workers)
    hide_bar = None if progress and stale else True  # With None, tqdm shows it only on a terminal.
    for id, face in tqdm(described, "new model", len(stale), leave=False, unit="face", disable=hide_bar):
        if is_plainly_not_human(face):  # An earlier model took a pet or a thing for a person.
            faces.delete_unless_corrected(database, id)
        faces.redescribe(database, id, face, model)


def _describe(analyzer: FaceAnalyzer, crop: embeddings.StoredCrop) -> tuple[int, Face]:
    # The landmarks give the face's size and pose, for its quality. The box and the score are not stored again.
    found = Detection(box=np.zeros(4), score=1, keypoints=crop.landmarks)
    return crop.face, analyzer.describe(decode_jpeg(crop.jpeg), found)
