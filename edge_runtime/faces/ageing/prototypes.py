"""The average face of each gender at each age."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, knot_weights
from edge_runtime.faces.ageing.atlas import HEIGHT, WIDTH, Atlas
from edge_runtime.inference.model import MODELS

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
        with np.load(file) as stored:
            self._stored = dict(stored)
        self.atlas = Atlas(self._stored["average"], self._stored["triangles"])

    def at(self, age: float, male: bool) -> Prototype:
        weights = knot_weights(age, self._stored["ages"]).astype(np.float32)
        near = np.flatnonzero(weights)
        parts = {
            name: np.tensordot(weights[near] * unit, self._stored[name][int(male), near], 1)
            for name, unit in UNIT.items()
        }
        return Prototype(age, **parts | {"spread": cast(Floats, cv2.resize(parts["spread"], (WIDTH, HEIGHT)))})
