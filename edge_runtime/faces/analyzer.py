"""Detect, align and describe the faces of a photo or a video."""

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
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.face import Face
from edge_runtime.faces.humans import human_faces
from edge_runtime.faces.quality import face_quality
from edge_runtime.faces.tracking.video import appearances, searched_frames
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.model import NamedModel
from edge_runtime.inference.tiers import DEFAULT_TIER
from edge_runtime.photo.files import walk
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from edge_runtime.photo.video import Video, open_media

FRAME_INTERVAL = 0.4  # Seconds between the frames of a video that are searched.
MAIN_PERSON_MARGIN = 0.1  # Above the threshold for grouping, because two lone faces are more often alike by chance.
WHOLE_CROP = Detection(np.array([0.0, 0, CROP_SIZE, CROP_SIZE]), 1, TEMPLATE)  # A face that is given already aligned.


class FaceAnalyzer:
    """Finds, describes and compares faces. It is not thread-safe: give each thread its own."""

    def __init__(
        self,
        threads: int = 1,
        model: str | PathLike[str] = DEFAULT_TIER,
        detector: str = "group",
        delegate: str | None = None,
    ) -> None:
        """Load the models. A `delegate` runs the face network, while detection stays on the CPU."""
        self.spec = ModelSpec.load(model, outputs={"age", "gender", "identity", "kinship"})
        self._network = NamedModel(self.spec, threads, delegate=delegate)
        self._threads = threads
        self.cropper = FaceCropper(detector, threads)

    def analyze(self, source: str | PathLike[str] | Pixels | Picture | Video) -> list[Face]:
        """Return the faces of a photo or of RGB pixels, from left to right; or one for each appearance in a video."""
        if isinstance(source, str | PathLike):
            source = open_media(source)
        if isinstance(source, Video):
            faces = appearances(searched_frames(source.stretches(FRAME_INTERVAL, self._threads), self.analyze))
        elif isinstance(source, Photo):
            faces = [replace(face, page=page.page) for page in source.pages() for face in self._faces_in(page)]
        else:
            faces = self._faces_in(source if isinstance(source, Picture) else Picture(np.asarray(source)))

        if not (faces and isinstance(source, Photo | Video)):
            unnamed_picture = object()
            return [replace(face, picture=unnamed_picture) for face in faces]
        date = source.taken.date if source.taken else None
        path = source.path.absolute()
        return [replace(face, picture=path, taken=date) for face in faces]

    def _faces_in(self, picture: Picture) -> list[Face]:
        faces = [self.describe(face.pixels, face.detection) for face in self.cropper.crop(picture)]
        return sorted(human_faces(faces), key=lambda face: face.box)

    def main_person(self, path: str | PathLike[str]) -> list[Face]:
        """Return the faces of whoever a photo, a video or a folder of them shows most often, and then largest."""
        files = [file.path for file in walk(Path(path), _raise)] if Path(path).is_dir() else [path]
        faces = [face for file in files for face in self.analyze(file)]
        if not faces:
            raise PhotoError(f"{path}: no face found")
        identities = np.array([face.identity for face in faces])
        same_person = identities @ identities.T > self.spec.calibration.grouping_threshold + MAIN_PERSON_MARGIN
        prominence = same_person @ np.array([_prominence(face) for face in faces])
        # Within one file, a count says little: a person who is often hidden has the most appearances.
        counts = same_person.sum(axis=1) if len(files) > 1 else np.zeros(len(faces))
        main = np.lexsort((prominence, counts))[-1]
        return [face for face, same in zip(faces, same_person[main], strict=True) if same]

    def describe(self, crop: Pixels, found: Detection = WHOLE_CROP) -> Face:
        """Run the network alone, on a 112 x 112 crop that is aligned to the ArcFace template.

        `found` is where the face lies in its photo, which gives the result its box and bears on its quality.
        """
        if crop.shape != (CROP_SIZE, CROP_SIZE, 3) or crop.dtype != np.uint8:
            raise PhotoError(
                f"expected {CROP_SIZE} x {CROP_SIZE} x 3 RGB pixels of uint8, not {crop.shape} of {crop.dtype}"
            )
        outputs = self._network(crop)
        calibration = self.spec.calibration
        age, age_range = age_and_range(outputs["age"], calibration.age_below, calibration.age_above)
        relative_norm = float(np.linalg.norm(outputs["identity"])) / calibration.identity_norm
        return Face(
            box=tuple(found.box.tolist()),
            score=found.score,
            landmarks=found.keypoints,
            age=age,
            age_range=age_range,
            maleness=float(sigmoid(outputs["gender"][0] * at_age(age, calibration.gender_slope))),
            identity=unit(outputs["identity"]),
            kinship=unit(outputs["kinship"]),
            quality=face_quality(crop, found.keypoints, relative_norm),
            crop=crop,
            print_number=found.print_number,
            # A model that was trained with nothing but faces has no such output, and believes the detector.
            is_human="human" not in outputs or bool(outputs["human"][0] >= calibration.human_threshold),
        )

    def compare(self, a: Someone, b: Someone) -> Comparison:
        """Tell how likely two people are to be one, or to be related. Each is a face, or several of one person."""
        return comparing.compare(a, b, self.spec.calibration)

    def child_of(self, child: Someone, father: Someone, mother: Someone) -> float:
        """Return the probability that a child is theirs, from even odds. It is a suggestion, never evidence."""
        return comparing.child_of(child, father, mother, self.spec.calibration)


def _prominence(face: Face) -> float:
    """Return a face's width in pixels, times one more than the seconds for which a video shows it."""
    left, _, right, _ = face.box
    first, last = face.span or (0, 0)
    return (right - left) * (1 + (last - first))


def _raise(_path: str, error: OSError) -> None:
    raise error
