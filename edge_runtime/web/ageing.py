"""A person at any age, for the slider on their page. The ageing code and its models load when it is first used."""

import threading
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np
from flask import Blueprint, abort, request
from werkzeug import Response

import edge_runtime
from edge_runtime.errors import PhotoError
from edge_runtime.faces.ages import OLDEST
from edge_runtime.faces.face import Gender
from edge_runtime.photo.photo import Photo
from edge_runtime.web.common import library
from edge_runtime.web.pictures import cut_portrait

if TYPE_CHECKING:
    from edge_runtime.faces.ageing.ager import FaceAger, Sitter

routes = Blueprint("ageing", __name__)

SIDE = 480  # Pixels.
FACE_SHARE = 0.5  # It leaves room for the hair, which changes too.
CACHED_FACES = 4

_ager_lock = threading.Lock()  # All requests share one ager, which is not thread-safe.


@routes.get("/faces/<int:id>/aged.jpg")
def aged(id: int) -> Response:
    """Send a portrait of a face at the `age` in the address."""
    age = request.args.get("age", type=float)
    if age is None:
        abort(400, "Give an age.")
    face = library.face(id)
    source = library.face_source(id)
    if not (face and source):
        abort(404, "No such face.")
    gender = library.person(face.person).gender if face.person else face.gender
    landmarks = tuple(source.landmarks.ravel().tolist())
    with _ager_lock:
        sitter = _sitter(source.path, source.page, source.digest, landmarks, min(max(face.age, 0), OLDEST), gender)
        picture = _ager().age(sitter, age)
    return Response(picture.encoded(), mimetype="image/jpeg")


@cache
def _ager() -> "FaceAger":
    return edge_runtime.FaceAger()


@lru_cache(CACHED_FACES)
def _sitter(path: str, page: int, _digest: bytes, landmarks: tuple[float, ...], age: float, gender: Gender) -> "Sitter":
    """Prepare a face, and keep it while the slider moves. The digest is in the key so that an edit is noticed."""
    pixels = cut_portrait(Photo(path, page), np.reshape(landmarks, (-1, 2)), SIDE, FACE_SHARE)
    faces = _ager().analyzer.analyze(pixels)
    if not faces:
        raise PhotoError("This face is too unclear to be changed.")
    middle = min(faces, key=lambda face: float(np.linalg.norm(face.landmarks.mean(axis=0) - SIDE / 2)))
    return _ager().choose(pixels, middle, age, gender)
