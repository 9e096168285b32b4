"""Pictures of faces and photos. They are asked for by id, so nothing outside the library can be named."""

import os

import numpy as np
from flask import Blueprint, abort
from werkzeug import Response

from edge_runtime.album.crops import encode
from edge_runtime.album.people import FACES, SHOWN
from edge_runtime.errors import PhotoError
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, similarity, warp
from edge_runtime.faces.detection import scale_of
from edge_runtime.photo.photo import Photo
from edge_runtime.web.pages import library

routes = Blueprint("pictures", __name__)

PHOTO_SIDE, PORTRAIT_SIDE = 1400, 320
PORTRAIT = ((TEMPLATE - CROP_SIZE / 2) * 0.62 / CROP_SIZE + (0.5, 0.47)) * PORTRAIT_SIDE  # room for the whole head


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
    points = np.frombuffer(landmarks, "<f4").reshape(-1, 2)
    try:
        photo = Photo(os.fsdecode(path))
        pixels = photo.pixels(float(np.hypot(*similarity(points, PORTRAIT)[0, :2])) / 2)
    except PhotoError:
        return _jpeg(jpeg) if jpeg else abort(404, "The photo is out of reach.")
    return _jpeg(encode(warp(pixels, similarity(points * scale_of(pixels, photo.size), PORTRAIT), PORTRAIT_SIDE)))


@routes.get("/photos/<int:id>.jpg")
def photo(id: int) -> Response:
    """Encoded afresh, which also leaves its metadata behind."""
    rows = library.database.run("SELECT path FROM photos WHERE id = ? AND path NOT NULL", id)
    path = rows[0]["path"] if rows else abort(404, "No such photo.")
    return _jpeg(encode(Photo(os.fsdecode(path)).overview(PHOTO_SIDE)), seconds=0)


def _jpeg(content: bytes, seconds: int = 300) -> Response:
    return Response(content, mimetype="image/jpeg", headers={"Cache-Control": f"private, max-age={seconds}"})
