"""Run our models and Savchenko's network over a test set, finding each face once for all of them."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Memory
from tqdm import tqdm

from benchmarks.peers import savchenko
from edge_runtime import Face, FaceAnalyzer
from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.analyzer import WHOLE_CROP
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from training.data.crops import main_face

Predictions = list[Face | None]  # One model's answer for each photo, or None where no face was found.


class CroppedFace(NamedTuple):
    """Holds the face that a portrait is of."""

    detection: Detection
    crop: Pixels  # Aligned, 112 x 112 x 3.


class Contestants:
    """Describes the same faces with each model of a comparison."""

    def __init__(self, ours: Mapping[str, str], savchenko: Path | None = None, cache: Path | None = None) -> None:
        """Take our models by their headings, each a tier or a .tflite file, and the peer as a TFLite file.

        With a `cache` folder, the faces and the answers are kept for the next run.
        """
        self.ours = {title: ModelSpec.load(model) for title, model in ours.items()}
        self._peer_file = savchenko
        self._memory = Memory(cache, verbose=0)

    def crop(self, paths: Sequence[Path], aligned: bool = False) -> list[CroppedFace | None]:
        """Return each photo's main face, or None. `aligned` photos are crops already, and skip detection."""
        faces: list[CroppedFace | None] = self._memory.cache(_crop_all)(paths, aligned)
        return faces

    def describe(
        self, paths: Sequence[Path], aligned: bool = False, chips: bool = False, peer: bool = True
    ) -> dict[str, Predictions]:
        """Return each model's answers under its heading. Without `peer`, Savchenko's network is left out.

        `chips` are photos that are cut close to the face, as that network likes them, so it gets them whole.
        """
        faces = self.crop(paths, aligned)
        describe_ours = self._memory.cache(_describe_with_ours, ignore=["faces"])
        predictions = {title: describe_ours(spec, paths, faces) for title, spec in self.ours.items()}
        if self._peer_file and peer:
            # Each run converts the network into a new temporary file, so its path is no part of the cache's key.
            describe_peer = self._memory.cache(_describe_with_peer, ignore=["file", "faces"])
            predictions[savchenko.NAME] = describe_peer(self._peer_file, paths, faces, chips or aligned)
        return predictions


def crop_main_face(cropper: FaceCropper, picture: Picture) -> CroppedFace | None:
    """Return the face that a portrait is of, or None if no face is found."""
    faces = [CroppedFace(detection, crop) for detection, crop in cropper.crop(picture)]
    return faces[main_face([face.detection.box for face in faces], picture.size)] if faces else None


def vectors(predictions: Predictions, output: str = "identity") -> Floats:
    """Stack the `identity` or `kinship` vectors, n x d. A missed face is all NaN, which fails every comparison."""
    any_vector = next(getattr(face, output) for face in predictions if face)
    missing = np.full_like(any_vector, np.nan)
    return np.array([getattr(face, output) if face else missing for face in predictions])


def estimated_ages(predictions: Predictions) -> Floats:
    """Return each age in years, or NaN for a missed face."""
    return np.array([face.age if face else np.nan for face in predictions])


def _crop_all(paths: Sequence[Path], aligned: bool) -> list[CroppedFace | None]:
    def crop(cropper: FaceCropper, path: Path) -> CroppedFace | None:
        photo = Photo(path)
        return CroppedFace(WHOLE_CROP, photo.pixels()) if aligned else crop_main_face(cropper, photo)

    return list(tqdm(map_on_threads(crop, paths, FaceCropper), "finding", len(paths), disable=None))


def _describe_with_ours(spec: ModelSpec, paths: Sequence[Path], faces: list[CroppedFace | None]) -> Predictions:
    """Run one of our models. `paths` stands for `faces` in the cache's key, because it is quicker to hash."""

    def describe(analyzer: FaceAnalyzer, face: CroppedFace | None) -> Face | None:
        return analyzer.describe(face.crop, face.detection) if face else None

    predictions = map_on_threads(describe, faces, partial(FaceAnalyzer, model=spec.path))
    return list(tqdm(predictions, spec.id, len(paths), disable=None))


def _describe_with_peer(file: Path, paths: Sequence[Path], faces: list[CroppedFace | None], whole: bool) -> Predictions:
    def describe(network: savchenko.Savchenko, place: int) -> Face | None:
        if not (face := faces[place]):
            return None
        pixels = Photo(paths[place]).pixels()
        description = network.describe(pixels) if whole else network.describe_in(pixels, face.detection)
        return _as_face(description, face.detection)

    predictions = map_on_threads(describe, range(len(paths)), partial(savchenko.Savchenko, file))
    return list(tqdm(predictions, savchenko.NAME, len(paths), disable=None))


def _as_face(description: savchenko.Description, detection: Detection) -> Face:
    """Give the peer's answers the form of ours. It has no range of ages, and its identity stands in for kinship."""
    return Face(
        box=tuple(detection.box),
        score=detection.score,
        landmarks=detection.keypoints,
        age=description.age,
        age_range=(description.age, description.age),
        maleness=description.male,
        identity=description.identity,
        kinship=description.identity,
        quality=1,
    )
