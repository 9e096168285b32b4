"""From a picture to faces with exact landmarks, by any detector."""

from dataclasses import replace

import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.errors import ModelError
from edge_runtime.faces.align import align, crop_scale
from edge_runtime.faces.detection import Detection, Finder, scale_of
from edge_runtime.faces.group_finder import GroupFinder
from edge_runtime.faces.mediapipe import VARIANTS
from edge_runtime.faces.mediapipe_finder import MediaPipeFinder
from edge_runtime.faces.mesh import FaceMesh
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.picture import Picture

ENOUGH_DETAIL = 0.8  # a crop may be enlarged from this share of its size before the photo is decoded again


def make_finder(detector: str, threads: int = 1) -> Finder:
    if detector in VARIANTS:
        return MediaPipeFinder(detector, threads)
    if detector != "group" and not detector.endswith(".tflite"):
        raise ModelError(f"no detector {detector}: choose group, full, short or an exported .tflite file")
    return GroupFinder(ModelSpec.load(detector, outputs={"logits8"}), threads)


class FaceCutter:
    def __init__(self, detector: str = "group", threads: int = 1) -> None:
        self.finder, self.mesh = make_finder(detector, threads), FaceMesh(threads)

    def cut(self, picture: Picture, faces: list[Detection] | None = None) -> list[tuple[Detection, Pixels]]:
        """Each face, or each of these, with its aligned crop. Boxes end at the picture's edge."""
        faces = self.finder.find(picture) if faces is None else faces
        pixels = picture.pixels(ENOUGH_DETAIL * max((crop_scale(face.keypoints) for face in faces), default=0))
        scale, cuts = scale_of(pixels, picture.size), []
        for rough in faces:
            exact = self.mesh.refine(pixels, rough.moved(scale))
            face = replace(exact.moved(1 / scale), box=rough.box.clip(0, np.tile(picture.size, 2)))
            cuts.append((face, align(pixels, exact.keypoints)))
        return cuts
