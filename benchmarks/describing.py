"""Run several models over a test set, finding each face once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.savchenko import Savchenko
from edge_runtime import FaceAnalyzer
from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.finding import FaceCutter
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from training.crops import main_face

Tools = tuple[FaceCutter, dict[str, FaceAnalyzer | Savchenko]]


@dataclass(frozen=True)
class Guess:
    age: float
    male: bool
    identity: Floats
    kinship: Floats | None = None
    age_range: tuple[float, float] | None = None


Guesses = list[Guess | None]  # None where no face was found


@dataclass(frozen=True)
class Contestants:
    ours: Mapping[str, str]
    savchenko: Path | None

    def describe(
        self, paths: Sequence[Path], name: str, aligned: bool = False, chips: bool = False
    ) -> dict[str, Guesses]:
        """`aligned` crops skip detection. `chips` are cut as Savchenko's network likes them, so it gets them whole."""

        def work(tools: Tools, path: Path) -> dict[str, Guess]:
            (cutter, models), photo = tools, Photo(path)
            pixels = crop = boxed = photo.pixels()
            if not aligned:
                if not (cuts := cutter.cut(photo)):
                    return {}
                face, crop = cuts[main_face([face.box for face, _ in cuts], photo.size)]
                left, top, right, bottom = np.maximum(face.box + np.array([-1, -1, 1, 1]) * face.size / 10, 0).astype(
                    int
                )
                boxed = pixels if chips else pixels[top:bottom, left:right]
            return {title: _guess(model, crop, boxed) for title, model in models.items()}

        peer = self.savchenko if not aligned else None
        results = list(tqdm(map_on_threads(work, paths, lambda: self._tools(peer)), name, len(paths), disable=None))
        return {title: [each.get(title) for each in results] for title in max(results, key=len)}

    def _tools(self, peer: Path | None) -> Tools:
        models: dict[str, FaceAnalyzer | Savchenko] = {title: FaceAnalyzer(model=m) for title, m in self.ours.items()}
        return FaceCutter(), models | ({"Savchenko": Savchenko(peer)} if peer else {})


def _guess(model: FaceAnalyzer | Savchenko, crop: Pixels, boxed: Pixels) -> Guess:
    if isinstance(model, Savchenko):
        return Guess(*model.describe(boxed))
    face = model.describe(crop)
    return Guess(face.age, face.gender == "male", face.identity, face.kinship, face.age_range)
