"""A photo with its faces marked."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.ExifTags import Base

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.faces.face import Face
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.synthetic import format_for
from edge_runtime.photo.video import Video

COLOUR = (255, 214, 0)
MARK = "kinlens analyze --draw"


def save_drawing(photo: Photo | Video, faces: list[Face], path: Path) -> None:
    """Replaces an earlier drawing, but never any other file."""
    if isinstance(photo, Video):
        raise PhotoError(f"{photo.path}: only photos can be drawn on")
    kind = format_for(path, MARK)
    tags = Image.Exif()
    tags[Base.Software] = MARK
    draw_faces(photo.pixels(), faces, [f"{face.gender} {face.age:.0f}" for face in faces]).save(
        path, kind, exif=tags, quality=90
    )


def draw_faces(pixels: Pixels, faces: Sequence[Face], labels: list[str]) -> Image.Image:
    image = Image.fromarray(np.ascontiguousarray(pixels))
    pen = ImageDraw.Draw(image)
    for face, text in zip(faces, labels, strict=True):
        left, top, right, bottom = face.box
        font = ImageFont.load_default(size := max((right - left) / 5, 11))
        pen.rectangle(face.box, outline=COLOUR, width=max(round(size / 10), 1))
        label = f" {text} "
        corner = (min(left, image.width - font.getlength(label)), top - size * 1.3 if top > size * 1.3 else bottom)
        pen.rectangle((corner, (corner[0] + font.getlength(label), corner[1] + size * 1.3)), fill=COLOUR)
        pen.text(corner, label, "black", font)
    return image
