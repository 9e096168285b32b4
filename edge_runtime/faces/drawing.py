"""Draw boxes and labels on the faces of a picture."""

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

COLOUR = (255, 214, 0)  # Yellow shows on most photos, and black text shows on it.
DRAWING_MARK = "kinlens analyze --draw"  # The EXIF software tag by which an earlier drawing is known.
MIN_FONT_SIZE = 11  # Pixels. Otherwise the text is a fifth as high as the face is wide.
LINE_HEIGHT = 1.3  # In font sizes.


def save_drawing(photo: Photo | Video, faces: list[Face], path: Path) -> None:
    """Save a photo with each face's gender and age. It replaces an earlier drawing, but never any other file."""
    if isinstance(photo, Video):
        raise PhotoError(f"{photo.path}: only photos can be drawn on")
    file_format = format_for(path, DRAWING_MARK)
    tags = Image.Exif()
    tags[Base.Software] = DRAWING_MARK
    faces = [face for face in faces if face.page == photo.page]
    labels = [f"{face.gender} {face.age:.0f}" for face in faces]
    draw_faces(photo.pixels(), faces, labels).save(path, file_format, exif=tags, quality=90)


def draw_faces(pixels: Pixels, faces: Sequence[Face], labels: list[str]) -> Image.Image:
    """Return a copy of the pixels with each face boxed. Its label goes above it, or below if there is no room."""
    image = Image.fromarray(np.ascontiguousarray(pixels))
    pen = ImageDraw.Draw(image)
    for face, label in zip(faces, labels, strict=True):
        left, top, right, bottom = face.box
        font_size = max((right - left) / 5, MIN_FONT_SIZE)
        pen.rectangle(face.box, outline=COLOUR, width=max(round(font_size / 10), 1))

        font = ImageFont.load_default(font_size)
        text = f" {label} "
        width = font.getlength(text)
        height = font_size * LINE_HEIGHT
        x = min(left, image.width - width)
        y = top - height if top > height else bottom
        pen.rectangle((x, y, x + width, y + height), fill=COLOUR)
        pen.text((x, y), text, "black", font)
    return image
