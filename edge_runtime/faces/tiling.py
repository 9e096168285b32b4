"""Run any detector over overlapping tiles, to reach faces too small for it in the whole picture."""

import math
from itertools import product

import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.faces.align import resize
from edge_runtime.faces.detection import Detection, Detector

OVERLAP = 0.2  # of a tile; a face wider than this is left to the whole picture


class Tiled:
    """Shows `detector` tiles of `tile` pixels from the picture scaled to `long_side`. A face may come twice."""

    def __init__(self, detector: Detector, tile: int, long_side: int) -> None:
        self._detector, self._tile, self._long_side = detector, tile, long_side

    def detect(self, pixels: Pixels) -> list[Detection]:
        original = np.array(pixels.shape[1::-1])
        if original.max() < self._long_side * 0.75:  # tiles would show no more detail
            return []
        size = np.ceil(original * self._long_side / original.max()).astype(int)
        scaled = resize(pixels, *size)
        found = []
        for left, top in product(self._starts(size[0]), self._starts(size[1])):
            corner = np.array([left, top])
            inner_edges = np.concatenate([corner > 0, corner + self._tile < size])
            for face in self._detector.detect(scaled[top : top + self._tile, left : left + self._tile]):
                cut = np.concatenate([face.box[:2] < 0, face.box[2:] > self._tile])
                if not (cut & inner_edges).any():
                    found.append(face.moved(1, corner).moved(original / size))
        return found

    def _starts(self, length: int) -> list[int]:
        spare = max(length - self._tile, 0)
        steps = math.ceil(spare / (self._tile * (1 - OVERLAP)))
        return [round(start) for start in np.linspace(0, spare, steps + 1)]
