"""Pictures of faces and photos. They are asked for by id, so nothing outside the library can be named."""

from flask import Blueprint, abort, request
from werkzeug import Response

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, scale_factor, similarity, warp
from edge_runtime.photo.jpeg import encode_jpeg
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import scale_of
from edge_runtime.web.common import library

routes = Blueprint("pictures", __name__)

PHOTO_SIDE = 1400  # Pixels. It fills a laptop's window.
PORTRAIT_SIDE = 320  # Twice the size at which it is shown, for dense screens.
PORTRAIT_FACE_SHARE = 0.62  # The share of a portrait's side that the aligned crop would take.
PORTRAIT_CENTRE = (0.5, 0.47)  # Where the middle of that crop lies, as shares of the side.
FULL_DETAIL_SIDE = 640  # A smaller portrait is cut from a coarser decode of the photo, which is faster.
CACHE_SECONDS = 300


@routes.get("/faces/<int:id>/crop.jpg")
def crop(id: int) -> Response:
    """Send a face's stored crop, or its portrait if the library has no crop."""
    jpeg = library.face_crop(id)
    return _jpeg(jpeg) if jpeg else portrait(id)


@routes.get("/faces/<int:id>/portrait.jpg")
def portrait(id: int) -> Response:
    """Send a larger picture, cut from the photo. A face in a video, or in a photo out of reach, has only its crop."""
    source = library.face_source(id) or abort(404, "No such face.")
    try:
        photo = Photo(source.path, source.page)
        return _jpeg(encode_jpeg(cut_portrait(photo, source.landmarks, PORTRAIT_SIDE, PORTRAIT_FACE_SHARE)))
    except PhotoError:
        return _jpeg(library.face_crop(id) or abort(404, "The photo is out of reach."))


@routes.get("/photos/<int:id>.jpg")
def photo(id: int) -> Response:
    """Send a photo, or the `page` of it in the address. It is encoded afresh, which also leaves its metadata behind."""
    path = library.photo_path(id) or abort(404, "No such photo.")
    pixels = Photo(path, request.args.get("page", 1, int)).overview(PHOTO_SIDE)
    return _jpeg(encode_jpeg(pixels), cache_seconds=0)  # A photo's id may be used again.


def cut_portrait(photo: Photo, landmarks: Floats, side: int, face_share: float) -> Pixels:
    """Cut an upright square of `side` pixels around a face, of which the aligned crop would take `face_share`."""
    targets = ((TEMPLATE / CROP_SIZE - 0.5) * face_share + PORTRAIT_CENTRE) * side
    pixels = photo.pixels(min(scale_factor(similarity(landmarks, targets)) * side / FULL_DETAIL_SIDE, photo.max_scale))
    return warp(pixels, similarity(landmarks * scale_of(pixels, photo.size), targets), side)


def _jpeg(content: bytes, cache_seconds: int = CACHE_SECONDS) -> Response:
    return Response(content, mimetype="image/jpeg", headers={"Cache-Control": f"private, max-age={cache_seconds}"})
