"""Describe a library's faces again when the model changes. They keep their ids, people and corrections."""

from collections.abc import Callable
from sqlite3 import Row

import numpy as np
from tqdm import tqdm

from edge_runtime.album.crops import decode
from edge_runtime.album.database import Database
from edge_runtime.album.storing import description
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.detection import Detection
from edge_runtime.faces.face import Face
from edge_runtime.parallel import map_on_threads


def renew_faces(
    database: Database, model: str, make_analyzer: Callable[[], FaceAnalyzer], workers: int | None, progress: bool
) -> None:
    """From their stored crops, so the photos need not be within reach."""
    stale = database.ids("SELECT id FROM faces JOIN crops ON face = id WHERE model < ?1 OR model > ?1", model)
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
