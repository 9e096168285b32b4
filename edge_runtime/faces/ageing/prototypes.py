"""The average face of each gender at each age."""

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
BANDS = (1.2, 3.5, 9.0)  # the widths of blur, in the atlas, that part fine, middle and coarse marks
UNIT = {"shape": 1 / 50, "look": 1 / 300, "lines": 1 / 400, "spread": 1 / 2000}  # of the stored integers


@dataclass(frozen=True)
class Prototype:
    age: float
    shape: Floats  # a frontal mesh
    look: Floats  # logarithms of the colours, less those of the skin's tone
    lines: Floats  # the wrinkles that a plain average blurs away
    spread: Floats  # for each band, how far the faces depart from `look`


class Prototypes:
    def __init__(self, file: Path = FILE) -> None:
        self._stored = cache(np.load(io.BytesIO(file.read_bytes())).__getitem__)  # each is unpacked when first needed
        self.atlas = Atlas(self._stored("average"), self._stored("triangles"))

    def at(self, age: float, male: bool) -> Prototype:
        weights = knot_weights(age, self._stored("ages"))
        near = np.flatnonzero(weights).tolist()
        shape, look, lines, spread = (
            np.add.reduce([np.float32(weights[n] * unit) * self._stored(key(part, male, n)) for n in near])
            for part, unit in UNIT.items()
        )
        return Prototype(age, shape, look, lines, cast(Floats, cv2.resize(spread, (WIDTH, HEIGHT))))


def key(part: str, male: bool, group: int) -> str:
    return f"{part}-{'male' if male else 'female'}-{group}"
