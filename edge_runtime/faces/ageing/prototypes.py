"""Read the average face of each gender at each age, which `training.prototypes` makes."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, knot_weights
from edge_runtime.faces.ageing.atlas import HEIGHT, WIDTH, Atlas
from edge_runtime.inference.manifest import MODELS

FILE = MODELS / "prototypes.npz"
BANDS = (1.2, 3.5, 9.0)  # The blurs, in pixels of the atlas, that part fine, middle and coarse marks.
UNIT = {"shape": 1 / 50, "look": 1 / 300, "lines": 1 / 400, "spread": 1 / 2000}  # The file holds integers of these.


@dataclass(frozen=True)
class Prototype:
    """Holds the average face of one gender and age. Its images are in the atlas, in log levels."""

    age: float
    shape: Floats  # A frontal mesh.
    look: Floats  # (HEIGHT, WIDTH, 3): the colours, less the skin's tone.
    lines: Floats  # (HEIGHT, WIDTH): the wrinkles that a plain average blurs away.
    spread: Floats  # (HEIGHT, WIDTH, 3): for each of `BANDS`, how far real faces depart from `look`.


class Prototypes:
    """Gives a `Prototype` for any age, and the `atlas` that they lie in."""

    def __init__(self, file: Path = FILE) -> None:
        self._stored = cache(np.load(io.BytesIO(file.read_bytes())).__getitem__)  # Each is unpacked when first needed.
        self.atlas = Atlas(self._stored("average"), self._stored("triangles"))

    def at(self, age: float, male: bool) -> Prototype:
        """Interpolate between the two nearest age groups."""
        weights = knot_weights(age, self._stored("ages"))
        groups = np.flatnonzero(weights).tolist()

        def blended(part: str) -> Floats:
            terms = [np.float32(weights[group] * UNIT[part]) * self._stored(key(part, male, group)) for group in groups]
            return cast(Floats, np.add.reduce(terms))

        spread = cast(Floats, cv2.resize(blended("spread"), (WIDTH, HEIGHT)))  # It is stored at a lower resolution.
        return Prototype(age, blended("shape"), blended("look"), blended("lines"), spread)


def key(part: str, male: bool, group: int) -> str:
    """Return the name under which the file holds one part of the prototype of an age group."""
    return f"{part}-{'male' if male else 'female'}-{group}"
