"""WIDER FACE's photos and boxes, and random views of them for the detector to learn from."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.io import loadmat

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import transform, warp, window
from edge_runtime.photo.photo import Photo
from training.data.augment import recolour
from training.data.datasets import tenth

SCENE, VIEW = 224, 160  # pixels a side
FACE_SIZES = (10, 130)


def wider_boxes(root: Path, split: Literal["train", "val"]) -> dict[Path, Floats]:
    """For each photo that is present: x1, y1, x2, y2, and 1 where the data set calls the face invalid."""
    tables = loadmat(root / f"WIDER/wider_face_split/wider_face_{split}.mat")
    columns = (tables[name][:, 0] for name in ("event_list", "file_list", "face_bbx_list", "invalid_label_list"))
    photos = {}
    for (event,), *rows in zip(*columns, strict=True):
        for (name,), boxes, invalid in zip(*(row[:, 0] for row in rows), strict=True):
            path = root / f"WIDER/WIDER_{split}/images/{event}/{name}.jpg"
            if path.exists():
                corners, sizes = np.hsplit(boxes.astype(float), 2)
                photos[path] = np.hstack([corners, corners + sizes, invalid])
    return photos


@dataclass(frozen=True)
class Scene:
    """An upright part of a photo, wide enough that a view at any angle fits in it."""

    pixels: Pixels
    boxes: Floats
    angles: tuple[float, float]  # of its two views: one upright, one turned

    def window(self, angle: float) -> Floats:
        return window(np.full(2, (SCENE - 1) / 2), VIEW, angle, VIEW) - [[0, 0, 0.5]] * 2

    def views(self) -> list[Pixels]:
        return [warp(self.pixels, self.window(angle), VIEW) for angle in self.angles]


class Scenes:
    def __init__(self, root: Path, held_out: bool = False) -> None:
        photos = wider_boxes(root, "train").items()
        self._photos = [(path, boxes[:, :4]) for path, boxes in photos if (tenth(path.name) == 0) == held_out]
        self._read = cache(lambda path: Photo(path).pixels())

    def draw(self, rng: np.random.Generator, count: int) -> list[Scene]:
        photos = [self._photos[place] for place in rng.integers(len(self._photos), size=count)]
        return [_scene(self._read(path), boxes, rng) for path, boxes in photos]

    def views(self, rng: np.random.Generator, count: int) -> list[Pixels]:
        return [view for scene in self.draw(rng, (count + 1) // 2) for view in scene.views()]


def _scene(pixels: Pixels, boxes: Floats, rng: np.random.Generator) -> Scene:
    corners = boxes[rng.integers(len(boxes))].reshape(2, 2)
    scale = min(np.exp(rng.uniform(*np.log(FACE_SIZES))) / max(*corners[1] - corners[0], 1), 2)
    place = SCENE / 2 + rng.uniform(-0.35, 0.35, 2) * VIEW
    matrix = np.column_stack([np.eye(2) * scale, place - corners.mean(axis=0) * scale])
    # Heads tilt, and scans lie on their sides.
    angle = rng.uniform(-1.1, 1.1) if rng.random() < 0.4 else rng.integers(1, 4) * np.pi / 2 + rng.normal(0, 0.3)
    scene = recolour(warp(pixels, matrix, SCENE), rng)
    return Scene(scene, transform(boxes.reshape(-1, 2), matrix).reshape(-1, 4), (0, angle))
