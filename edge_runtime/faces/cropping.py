"""Go from a picture to aligned crops of its faces, with any detector."""

from dataclasses import replace
from typing import NamedTuple

from edge_runtime.arrays import Pixels
from edge_runtime.faces.align import align, crop_scale
from edge_runtime.faces.boxes import clip_box
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.detectors.mesh import FaceMesh
from edge_runtime.faces.detectors.registry import make_detector
from edge_runtime.photo.picture import Picture, scale_of

MIN_DETAIL = 0.8  # A crop may be enlarged from this share of its size before the photo is decoded again, larger.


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
        pixels = picture.pixels(MIN_DETAIL * max((crop_scale(face.keypoints) for face in faces), default=0))
        scale = scale_of(pixels, picture.size)
        cropped = []
        for rough in faces:
            exact = self.mesh.refine(pixels, rough.moved(scale))
            detection = replace(exact.moved(1 / scale), box=clip_box(rough.box, picture.size))
            cropped.append(CroppedFace(detection, align(pixels, exact.keypoints)))
        return cropped
