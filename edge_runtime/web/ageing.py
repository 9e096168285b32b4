"""A person at any age, for the slider on their page."""

import threading
from functools import cache, lru_cache

import numpy as np
from flask import Blueprint, abort, request
from werkzeug import Response

from edge_runtime.album.people import FACES, SHOWN
from edge_runtime.errors import PhotoError
from edge_runtime.faces.ageing.ager import FaceAger, Sitter
from edge_runtime.faces.face import Gender
from edge_runtime.web.pages import library
from edge_runtime.web.pictures import cut_portrait

routes = Blueprint("ageing", __name__)

SIDE = 480
_ager, _turn = cache(FaceAger), threading.Lock()


@routes.get("/faces/<int:id>/aged.jpg")
def aged(id: int) -> Response:
    if (age := request.args.get("age", type=float)) is None:
        abort(400, "Give an age.")
    (face,) = library.faces_where("faces.id = ?", id) or abort(404, "No such face.")
    ((landmarks, digest),) = library.database.run(
        f"SELECT landmarks, digest FROM {FACES} WHERE faces.id = ? AND {SHOWN}", id
    )
    gender = library.person(face.person).gender if face.person else face.gender
    with _turn:
        picture = _ager().age(_sitter(face.photo, digest, landmarks, min(max(face.age, 0), 100), gender), age)
    return Response(picture.encoded(), mimetype="image/jpeg")


@lru_cache(4)
def _sitter(path: str, _: bytes, landmarks: bytes, age: float, gender: Gender) -> Sitter:
    """Kept while the slider moves, and only for a photo of the same content."""
    faces = _ager().analyzer.analyze(pixels := cut_portrait(path, landmarks, SIDE, 0.5))
    if not faces:
        raise PhotoError("This face is too unclear to be changed.")
    middle = min(faces, key=lambda face: float(np.linalg.norm(face.landmarks.mean(axis=0) - SIDE / 2)))
    return _ager().choose(pixels, middle, age, gender)
