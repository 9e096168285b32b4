"""What every detector offers and returns."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Floats
from edge_runtime.photo.picture import Picture


@dataclass(frozen=True)
class Detection:
    """Locates one face, in pixels."""

    box: Floats  # x1, y1, x2, y2.
    score: float  # The detector's confidence, from 0 to 1.
    keypoints: Floats  # Of shape (n, 2). The first are the eye on the picture's left, the other eye and the nose.
    print_number: int = 0  # On a scanned page, which print it is on, from 1. Otherwise it is 0.

    @property
    def size(self) -> float:
        """Return the longer side of the box."""
        return float(max(self.box[2:] - self.box[:2]))

    @property
    def centre(self) -> Floats:
        """Return the x and y of the middle of the box."""
        return (self.box[:2] + self.box[2:]) / 2

    def moved(self, scale: ArrayLike, shift: ArrayLike = 0) -> "Detection":
        """Return the same face in other coordinates: scaled, and then shifted."""
        corners = self.box.reshape(2, 2) * np.asarray(scale) + shift
        return replace(self, box=corners.ravel(), keypoints=self.keypoints * np.asarray(scale) + shift)


class Detector(Protocol):
    """Finds faces. `registry.DETECTORS` lists the detectors by name."""

    id: str  # It is stored with each photo. A photo is searched again when the id changes.

    def detect(self, picture: Picture) -> list[Detection]:
        """Return each face once, in pixels of the full-size picture, with the five landmarks of `align.TEMPLATE`."""
