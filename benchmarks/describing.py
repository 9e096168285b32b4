"""Run several models over a test set, finding each face once."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from joblib import Memory
from tqdm import tqdm

from benchmarks.savchenko import Savchenko
from edge_runtime import Face, FaceAnalyzer
from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.analyzer import WHOLE_CROP
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from training.data.crops import main_face

PEER = "Savchenko"
Cut = tuple[Detection, Pixels] | None
Guesses = list[Face | None]  # None where no face was found


class Contestants:
    """With a `cache` folder, faces and answers are kept for the next run."""

    def __init__(self, ours: Mapping[str, str], savchenko: Path | None = None, cache: Path | None = None) -> None:
        self.ours = {title: ModelSpec.load(model) for title, model in ours.items()}
        self._peer, self._memory = savchenko, Memory(cache, verbose=0)

    def cut(self, paths: Sequence[Path], aligned: bool = False) -> list[Cut]:
        """Each photo's main face. `aligned` crops skip detection."""
        cuts: list[Cut] = self._memory.cache(_cut)(paths, aligned)
        return cuts

    def describe(
        self, paths: Sequence[Path], aligned: bool = False, chips: bool = False, peer: bool = True
    ) -> dict[str, Guesses]:
        """`chips` are cut as Savchenko's network likes them, so it gets them whole. Without `peer`, it is left out."""
        cuts, ours = self.cut(paths, aligned), self._memory.cache(_ours, ignore=["cuts"])
        guesses = {title: ours(spec, paths, cuts) for title, spec in self.ours.items()}
        if self._peer and peer:
            guesses[PEER] = self._memory.cache(_peer, ignore=["file", "cuts"])(
                self._peer, paths, cuts, chips or aligned
            )
        return guesses


def vectors(guesses: Guesses, output: str = "identity") -> Floats:
    """A missed face is all NaN, which fails every comparison."""
    missing = np.full_like(next(getattr(guess, output) for guess in guesses if guess), np.nan)
    return np.array([getattr(guess, output) if guess else missing for guess in guesses])


def estimated_ages(guesses: Guesses) -> Floats:
    return np.array([guess.age if guess else np.nan for guess in guesses])


def _cut(paths: Sequence[Path], aligned: bool) -> list[Cut]:
    def work(cropper: FaceCropper, path: Path) -> Cut:
        photo = Photo(path)
        cuts = [(WHOLE_CROP, photo.pixels())] if aligned else cropper.crop(photo)
        return cuts[main_face([face.box for face, _ in cuts], photo.size)] if cuts else None

    return list(tqdm(map_on_threads(work, paths, FaceCropper), "finding", len(paths), disable=None))


def _ours(spec: ModelSpec, paths: Sequence[Path], cuts: list[Cut]) -> Guesses:
    def work(analyzer: FaceAnalyzer, cut: Cut) -> Face | None:
        return analyzer.describe(cut[1], cut[0]) if cut else None

    faces = map_on_threads(work, cuts, lambda: FaceAnalyzer(model=spec.path))
    return list(tqdm(faces, spec.id, len(paths), disable=None))


def _peer(file: Path, paths: Sequence[Path], cuts: list[Cut], whole: bool) -> Guesses:
    def work(network: Savchenko, place: int) -> Face | None:
        if not (cut := cuts[place]):
            return None
        pixels, face = Photo(paths[place]).pixels(), cut[0]
        age, male, identity = network.describe(pixels) if whole else network.describe_in(pixels, face)
        return Face(tuple(face.box), face.score, face.keypoints, age, (age, age), male, identity, identity, quality=1)

    return list(tqdm(map_on_threads(work, range(len(paths)), lambda: Savchenko(file)), PEER, len(paths), disable=None))
