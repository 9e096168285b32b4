"""Pictures of faces and photos. They are asked for by id, so nothing outside the library can be named."""

import os

import numpy as np
from flask import Blueprint, abort
from werkzeug import Response

from edge_runtime.album.crops import encode
from edge_runtime.album.people import FACES, SHOWN
from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, similarity, warp
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import scale_of
from edge_runtime.web.pages import library

routes = Blueprint("pictures", __name__)

PHOTO_SIDE, PORTRAIT_SIDE = 1400, 320


@routes.get("/faces/<int:id>/crop.jpg")
def crop(id: int) -> Response:
    rows = library.database.run("SELECT jpeg FROM crops WHERE face = ?", id)
    return _jpeg(rows[0]["jpeg"]) if rows else portrait(id)


@routes.get("/faces/<int:id>/portrait.jpg")
def portrait(id: int) -> Response:
    """Larger, and slower: it is cut from the photo. A video's face, or one out of reach, has only its crop."""
    rows = library.database.run(
        f"SELECT path, landmarks, jpeg FROM {FACES} LEFT JOIN crops ON face = faces.id WHERE faces.id = ? AND {SHOWN}",
        id,
    )
    path, landmarks, jpeg = rows[0] if rows else abort(404, "No such face.")
    try:
        return _jpeg(encode(cut_portrait(os.fsdecode(path), landmarks, PORTRAIT_SIDE, 0.62)))
    except PhotoError:
        return _jpeg(jpeg) if jpeg else abort(404, "The photo is out of reach.")


def cut_portrait(path: str, landmarks: bytes, side: int, share: float) -> Pixels:
    """An upright square, of which the aligned crop would take this `share`."""
    photo, points = Photo(path), np.frombuffer(landmarks, "<f4").reshape(-1, 2)
    places = ((TEMPLATE / CROP_SIZE - 0.5) * share + (0.5, 0.47)) * side
    pixels = photo.pixels(float(np.hypot(*similarity(points, places)[0, :2])) * side / 640)
    return warp(pixels, similarity(points * scale_of(pixels, photo.size), places), side)


@routes.get("/photos/<int:id>.jpg")
def photo(id: int) -> Response:
    """Encoded afresh, which also leaves its metadata behind."""
    rows = library.database.run("SELECT path FROM photos WHERE id = ? AND path NOT NULL", id)
    path = rows[0]["path"] if rows else abort(404, "No such photo.")
    return _jpeg(encode(Photo(os.fsdecode(path)).overview(PHOTO_SIDE)), seconds=0)


def _jpeg(content: bytes, seconds: int = 300) -> Response:
    return Response(content, mimetype="image/jpeg", headers={"Cache-Control": f"private, max-age={seconds}"})
