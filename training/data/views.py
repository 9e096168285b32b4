"""Batches for distillation: each face as the mentors see it, and as the student does.

The mentors see it clear. The student may see it masked, dark, small or as an old print, and must give the same answer,
so it learns to see through those better than its mentors do.
"""

from typing import NamedTuple, cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels, unit
from edge_runtime.faces.align import CROP_SIZE
from training.data.augment import Augmenter, blend, draw_jitter, moved, photographed
from training.data.batches import age_bounds_of, draw_chances
from training.data.crops import Corpus

AGELESS = 0.27  # This share of the faces comes from the data sets that have no ages.
BLENDED = 0.5  # A blend of two faces is a person never seen before, of whom there is no end.
BLEND_CANDIDATES = 24  # A face is blended with the nearest of this many in pose and light, which leaves few ghosts.
RESHAPED = 0.4  # This share gets other proportions, which makes another new person.
RESHAPE_PIXELS = 1.6  # This is the usual shift of a part of a reshaped face.


class Views(NamedTuple):
    """One batch, as bytes."""

    clear: Pixels  # n x 112 x 112 x 3
    hard: Pixels


class ViewBatches:
    """Draws batches of real faces and invented ones."""

    def __init__(self, corpus: Corpus, augment: Augmenter) -> None:
        # The mentors would describe the mask on a face that really wears one.
        self._faces = [crop for crop in corpus.train if not crop.sample.masked]
        self._augment = augment
        age_bounds = age_bounds_of([crop.sample for crop in self._faces])
        self._cumulative_chances = np.cumsum(draw_chances(age_bounds, np.ones(len(age_bounds), bool), AGELESS))
        self._thumbnails = np.array([_thumbnail(crop.pixels) for crop in self._faces])

    def __call__(self, rng: np.random.Generator, size: int) -> Views:
        """Draw `size` faces, each in both views."""
        views = [self._views(rng) for _ in range(size)]
        clear, hard = zip(*views, strict=True)
        return Views(np.stack(clear), np.stack(hard))

    def _views(self, rng: np.random.Generator) -> tuple[Pixels, Pixels]:
        pixels = self._face(rng)
        jitter = draw_jitter(rng)
        clear = moved(pixels, jitter)
        covered = self._augment.occlude(pixels, rng)
        return clear, photographed(clear if covered is pixels else moved(covered, jitter), rng)

    def _face(self, rng: np.random.Generator) -> Pixels:
        """Return a real or an invented face."""
        chances = rng.uniform(0, self._cumulative_chances[-1], 1 + BLEND_CANDIDATES)
        place, *candidates = np.searchsorted(self._cumulative_chances, chances)
        pixels = self._augment.framed(self._faces[place], rng)
        if rng.random() < BLENDED:
            nearest = candidates[np.argmax(self._thumbnails[candidates] @ self._thumbnails[place])]
            pixels = blend(pixels, self._augment.framed(self._faces[nearest], rng), rng)
        if rng.random() < RESHAPED:
            pixels = reshaped(pixels, rng)
        return pixels


def reshaped(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Return the face with other proportions, by a smooth random warp."""
    coarse = rng.normal(0, RESHAPE_PIXELS, (5, 5, 2)).astype(np.float32)
    shifts = cv2.resize(coarse, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_CUBIC)
    rows, columns = np.indices((CROP_SIZE, CROP_SIZE), np.float32) + shifts.transpose(2, 0, 1)
    return cast(Pixels, cv2.remap(pixels, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def _thumbnail(rgba: Pixels) -> Floats:
    """Return the pattern of light and shade in the middle of a face, as a vector of length one."""
    green = rgba[24:104, 16:96, 1]
    pattern = cv2.resize(green, (8, 8), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    return unit(pattern - pattern.mean())
