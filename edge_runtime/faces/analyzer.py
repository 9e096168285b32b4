"""Detect, align, describe."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from edge_runtime.arrays import Pixels, sigmoid, unit
from edge_runtime.errors import PhotoError
from edge_runtime.faces import comparing
from edge_runtime.faces.ages import age_and_range, at_age
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE
from edge_runtime.faces.comparing import Comparison, Someone
from edge_runtime.faces.detection import Detection
from edge_runtime.faces.face import Face
from edge_runtime.faces.finding import FaceCutter
from edge_runtime.faces.quality import face_quality
from edge_runtime.faces.tracking import appearances
from edge_runtime.inference.manifest import ModelSpec, NamedModel
from edge_runtime.photo.files import walk
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from edge_runtime.photo.video import Video, is_video

FRAME_INTERVAL = 0.4  # seconds between the frames of a video that are searched
WHOLE_CROP = Detection(np.array([0.0, 0, CROP_SIZE, CROP_SIZE]), 1, TEMPLATE)


class FaceAnalyzer:
    """Not thread-safe: give each thread its own."""

    def __init__(
        self,
        threads: int = 1,
        model: str | PathLike[str] = "default",
        detector: str = "group",
        delegate: str | None = None,
    ) -> None:
        """A `delegate` runs the face network. Detection stays on the CPU."""
        self.spec = ModelSpec.load(model, outputs={"age", "gender", "identity", "kinship"})
        self._threads, self._network = threads, NamedModel(self.spec, threads, delegate=delegate)
        self.cutter = FaceCutter(detector, threads)
        self.finder_id = self.cutter.finder.id

    def analyze(self, source: str | PathLike[str] | Pixels | Picture | Video) -> list[Face]:
        """The faces of a photo or of RGB pixels, from left to right; or one for each appearance in a video."""
        if isinstance(source, str | PathLike):
            source = open_media(source)
        if isinstance(source, Video):
            frames = source.frames(FRAME_INTERVAL, self._threads)
            faces = appearances((time, self.analyze(frame)) for time, frame in frames)
        else:
            cuts = self.cutter.cut(source if isinstance(source, Picture) else Picture(np.asarray(source)))
            faces = sorted((self.describe(crop, found) for found, crop in cuts), key=lambda face: face.box)
        file = source if isinstance(source, Photo | Video) else None
        picture, taken = file.path.absolute() if file else object(), file.taken if file and faces else None
        return [replace(face, picture=picture, taken=taken.date if taken else None) for face in faces]

    def main_person(self, path: str | PathLike[str]) -> list[Face]:
        """The faces of whoever a photo, a video or a folder of them is most of: by how often, and how large."""
        files = [file.path for file in walk(Path(path), _raise)] if Path(path).is_dir() else [path]
        if not (faces := [face for file in files for face in self.analyze(file)]):
            raise PhotoError(f"{path}: no face found")
        identities = np.array([face.identity for face in faces])
        alike = identities @ identities.T > self.spec.calibration["grouping_threshold"] + 0.1
        sizes = np.array([(f.box[2] - f.box[0]) * (1 + np.ptp(f.span or [0])) for f in faces])
        main = np.lexsort((alike @ sizes, alike.sum(axis=1) * (len(files) > 1)))[-1]
        return [face for face, same in zip(faces, alike[main], strict=True) if same]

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

    def compare(self, a: Someone, b: Someone) -> Comparison:
        """Each is a face, or several faces of one person."""
        return comparing.compare(a, b, self.spec.calibration)

    def child_of(self, child: Someone, father: Someone, mother: Someone) -> float:
        """The probability, for a child who was as likely as not to be theirs. It is a suggestion, never evidence."""
        return comparing.child_of(child, father, mother, self.spec.calibration)


def open_media(path: str | PathLike[str]) -> Photo | Video:
    return Video(path) if is_video(path) else Photo(path)


def _raise(_: str, error: OSError) -> None:
    raise error
