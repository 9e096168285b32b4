"""Describe a library's faces again when the model changes. They keep their ids, people and corrections."""

from collections.abc import Callable
from functools import partial
from sqlite3 import Row

import numpy as np
from tqdm import tqdm

from edge_runtime.album.crops import decode
from edge_runtime.album.database import Database
from edge_runtime.album.grouping import group_faces
from edge_runtime.album.people import stale_faces
from edge_runtime.album.progress import scan_lock, scan_progress
from edge_runtime.album.storing import description
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.face import Face
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.parallel import map_on_threads


def catch_up(database: Database, model: ModelSpec) -> None:
    """Describe and group the faces of an earlier model again, so that a question after an upgrade has an answer.

    A running scan does that itself, so it is waited for only while it has described no face yet.
    """
    if scan_progress(database) and database.run("SELECT 1 FROM faces WHERE model = ? LIMIT 1", model.id):
        return
    with scan_lock(database.path):
        renew_faces(database, model.id, partial(FaceAnalyzer, 1, model.path), None, progress=True)
        group_faces(database, model)


def renew_faces(
    database: Database, model: str, make_analyzer: Callable[[], FaceAnalyzer], workers: int | None, progress: bool
) -> None:
    """From their stored crops, so the photos need not be within reach."""
    stale = stale_faces(database, model)
    rows = (
        database.run("SELECT id, landmarks, jpeg FROM faces JOIN crops ON face = id WHERE id = ?", id) for id in stale
    )
    faces = map_on_threads(_describe, (row for found in rows for row in found), make_analyzer, workers)
    for id, face in tqdm(
        faces, "new model", len(stale), False, unit="face", disable=None if progress and stale else True
    ):
        with database.transaction():
            if database.run("SELECT 1 FROM crops WHERE face = ?", id):  # unless it was forgotten meanwhile
                database.update("faces", id, description(face, model) | {"grouped": 0})


def _describe(analyzer: FaceAnalyzer, row: Row) -> tuple[int, Face]:
    landmarks = np.frombuffer(row["landmarks"], "<f4").reshape(-1, 2)
    return row["id"], analyzer.describe(decode(row["jpeg"]), Detection(np.zeros(4), 1, landmarks))
