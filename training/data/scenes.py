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

VIEW = 160  # The detector learns from views of this many pixels a side.
SCENE = 224  # A scene of this side holds a view at nearly any angle.
FACE_SIZES = (10, 130)  # A scene is scaled so that one of its faces has between these many pixels.
MAX_ENLARGEMENT = 2  # Beyond this, a face is too blurred to learn from.
MAX_OFF_CENTRE = 0.35  # That face lies within this share of a view's side from the centre.
TILTED = (
    0.4  # This share of the turned views is tilted as a head is. The rest lie on a side or upside down, as scans do.
)
MAX_TILT = 1.1  # radians
SCAN_SKEW = 0.3  # This is the usual error of such a quarter turn, in radians.


def wider_boxes(root: Path, split: Literal["train", "val"]) -> dict[Path, Floats]:
    """Return the faces of each photo that is present, n x 5: x1, y1, x2, y2, and 1 if the data set calls it invalid."""
    tables = loadmat(root / f"WIDER/wider_face_split/wider_face_{split}.mat")
    columns = (tables[name][:, 0] for name in ("event_list", "file_list", "face_bbx_list", "invalid_label_list"))
    photos = {}
    for (event,), names, boxes_by_photo, invalid_by_photo in zip(*columns, strict=True):
        for (name,), boxes, invalid in zip(names[:, 0], boxes_by_photo[:, 0], invalid_by_photo[:, 0], strict=True):
            path = root / f"WIDER/WIDER_{split}/images/{event}/{name}.jpg"
            if path.exists():
                corners, sizes = np.hsplit(boxes.astype(float), 2)
                photos[path] = np.hstack([corners, corners + sizes, invalid])
    return photos


@dataclass(frozen=True)
class Scene:
    """An upright part of a photo, wide enough that a view at any angle fits in it."""

    pixels: Pixels
    boxes: Floats  # n x 4
    angles: tuple[float, float]  # In radians, for its two views: one upright and one turned.

    def window(self, angle: float) -> Floats:
        """Return the 2 x 3 matrix from the scene to its view at this angle."""
        return window(np.full(2, (SCENE - 1) / 2), VIEW, angle, VIEW) - [[0, 0, 0.5]] * 2

    def views(self) -> list[Pixels]:
        """Return the upright view and the turned one."""
        return [warp(self.pixels, self.window(angle), VIEW) for angle in self.angles]


class Scenes:
    """The scenes of WIDER's training photos: those to learn from, or the tenth that is held out."""

    def __init__(self, root: Path, held_out: bool = False) -> None:
        photos = wider_boxes(root, "train").items()
        self._photos = [(path, boxes[:, :4]) for path, boxes in photos if (tenth(path.name) == 0) == held_out]
        self._read = cache(lambda path: Photo(path).pixels())

    def draw(self, rng: np.random.Generator, count: int) -> list[Scene]:
        """Return scenes from photos drawn at random."""
        photos = [self._photos[place] for place in rng.integers(len(self._photos), size=count)]
        return [_scene_around_a_face(self._read(path), boxes, rng) for path, boxes in photos]

    def views(self, rng: np.random.Generator, count: int) -> list[Pixels]:
        """Return both views of random scenes: `count` of them, or one more."""
        return [view for scene in self.draw(rng, (count + 1) // 2) for view in scene.views()]


def _scene_around_a_face(pixels: Pixels, boxes: Floats, rng: np.random.Generator) -> Scene:
    corners = boxes[rng.integers(len(boxes))].reshape(2, 2)
    wanted_size = np.exp(rng.uniform(*np.log(FACE_SIZES)))
    scale = min(wanted_size / max(*corners[1] - corners[0], 1), MAX_ENLARGEMENT)
    wanted_centre = SCENE / 2 + rng.uniform(-MAX_OFF_CENTRE, MAX_OFF_CENTRE, 2) * VIEW
    matrix = np.column_stack([np.eye(2) * scale, wanted_centre - corners.mean(axis=0) * scale])
    if rng.random() < TILTED:
        angle = rng.uniform(-MAX_TILT, MAX_TILT)
    else:
        angle = rng.integers(1, 4) * np.pi / 2 + rng.normal(0, SCAN_SKEW)
    scene = recolour(warp(pixels, matrix, SCENE), rng)
    return Scene(scene, transform(boxes.reshape(-1, 2), matrix).reshape(-1, 4), (0, angle))
