"""Go from a picture to aligned crops of its faces, with any detector."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import align, crop_scale
from edge_runtime.faces.boxes import clip_box
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.detectors.mesh import FaceMesh
from edge_runtime.faces.detectors.registry import make_detector
from edge_runtime.faces.exposure import brightened, is_dark
from edge_runtime.photo.picture import Picture, scale_of

MIN_DETAIL = 0.8  # A crop may be enlarged from this share of its size before the photo is decoded again, larger.
REACH = 1.5  # The mesh and the crop see no further from the middle of a face than this many times its size.


class CroppedFace(NamedTuple):
    """Holds a face with its exact landmarks, and the aligned pixels that the network takes."""

    detection: Detection
    pixels: Pixels


class FaceCropper:
    """Detects faces, refines their landmarks with the mesh, and aligns them."""

    def __init__(self, detector: str = "group", threads: int = 1) -> None:
        self.detector = make_detector(detector, threads)
        self.mesh = FaceMesh(threads)

    def crop(self, picture: Picture, faces: list[Detection] | None = None) -> list[CroppedFace]:
        """Crop every face of a picture, or only these `faces`. Their boxes end at the picture's edge."""
        if faces is None:
            faces = self.detector.detect(picture)
        needed_scale = MIN_DETAIL * max((crop_scale(face.keypoints) for face in faces), default=0)
        pixels = picture.pixels(min(needed_scale, picture.max_scale))
        scale = scale_of(pixels, picture.size)
        in_the_dark = bool(faces) and is_dark(pixels)
        cropped = []
        for rough in faces:
            face = rough.moved(scale)
            lit, corner = _well_lit(pixels, face) if in_the_dark else (pixels, np.zeros(2))
            exact = self.mesh.refine(lit, face.moved(1, -corner))
            detection = replace(exact.moved(1 / scale, corner / scale), box=clip_box(rough.box, picture.size))
            cropped.append(CroppedFace(detection, align(lit, exact.keypoints)))
        return cropped


def _well_lit(pixels: Pixels, face: Detection) -> tuple[Pixels, Floats]:
    """Return the pixels around a face, brightened if the face is dark, and the x and y of their first corner."""
    inside, _ = _square(pixels, face.centre, face.size / 2)
    around, corner = _square(pixels, face.centre, face.size * REACH)
    return brightened(around, inside) if is_dark(inside) else around, corner


def _square(pixels: Pixels, centre: Floats, radius: float) -> tuple[Pixels, Floats]:
    """Cut out a square as far as it lies in the picture, but never nothing. Return it with its first corner."""
    last = np.subtract(pixels.shape[1::-1], 1)
    (left, top), (right, bottom) = np.clip([centre - radius, centre + radius], 0, last).astype(int)
    return pixels[top : bottom + 1, left : right + 1], np.array([left, top], float)
