"""Detect, align, describe."""

from os import PathLike

import numpy as np

from edge_runtime.arrays import Pixels, sigmoid, unit
from edge_runtime.errors import PhotoError
from edge_runtime.faces.ages import age_and_range, at_age
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE
from edge_runtime.faces.detection import Detection
from edge_runtime.faces.face import Comparison, Face
from edge_runtime.faces.finding import FaceCutter
from edge_runtime.faces.quality import face_quality
from edge_runtime.faces.tracking import appearances
from edge_runtime.inference.manifest import ModelSpec, NamedModel
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from edge_runtime.photo.video import Video, is_video

FRAME_INTERVAL = 0.4  # seconds between the frames of a video that are searched
WHOLE_CROP = Detection(np.array([0.0, 0, CROP_SIZE, CROP_SIZE]), 1, TEMPLATE)


class FaceAnalyzer:
    """Not thread-safe: give each thread its own."""

    def __init__(self, threads: int = 1, model: str | PathLike[str] = "default", detector: str = "group") -> None:
        self.spec = ModelSpec.load(model, outputs={"age", "gender", "identity", "kinship"})
        self._threads, self._network = threads, NamedModel(self.spec, threads)
        self._cutter = FaceCutter(detector, threads)
        self.finder_id = self._cutter.finder.id

    def analyze(self, source: str | PathLike[str] | Pixels | Picture | Video) -> list[Face]:
        """The faces of a photo or of RGB pixels, from left to right; or one for each appearance in a video."""
        if isinstance(source, str | PathLike):
            source = open_media(source)
        if isinstance(source, Video):
            return appearances(
                (time, self.analyze(frame)) for time, frame in source.frames(FRAME_INTERVAL, self._threads)
            )
        picture = source if isinstance(source, Picture) else Picture(np.asarray(source))
        faces = [self.describe(crop, found) for found, crop in self._cutter.cut(picture)]
        return sorted(faces, key=lambda face: face.box)

    def describe(self, crop: Pixels, found: Detection = WHOLE_CROP) -> Face:
        """Run the network alone, on a face aligned to the ArcFace template."""
        if crop.shape != (CROP_SIZE, CROP_SIZE, 3) or crop.dtype != np.uint8:
            raise PhotoError(
                f"expected {CROP_SIZE} x {CROP_SIZE} x 3 RGB pixels of uint8, not {crop.shape} of {crop.dtype}"
            )
        outputs, fitted = self._network(crop), self.spec.calibration
        age, age_range = age_and_range(outputs["age"], fitted["age_below"], fitted["age_above"])
        strength = float(np.linalg.norm(outputs["identity"])) / fitted["identity_norm"]
        return Face(
            box=tuple(found.box.tolist()),
            score=found.score,
            landmarks=found.keypoints,
            age=age,
            age_range=age_range,
            maleness=float(sigmoid(outputs["gender"][0] * at_age(age, fitted["gender_slope"]))),
            identity=unit(outputs["identity"]),
            kinship=unit(outputs["kinship"]),
            quality=face_quality(crop, found.keypoints, strength),
            crop=crop,
        )

    def compare(self, a: Face, b: Face) -> Comparison:
        fitted = self.spec.calibration
        return Comparison(
            float(sigmoid(fitted["same_person_slope"] * (a.identity @ b.identity - fitted["same_person_threshold"]))),
            float(sigmoid(fitted["related_slope"] * (a.kinship @ b.kinship - fitted["related_threshold"]))),
        )


def open_media(path: str | PathLike[str]) -> Photo | Video:
    return Video(path) if is_video(path) else Photo(path)
