"""Batches of faces and of things that the detector may take for faces."""

from collections import defaultdict
from typing import NamedTuple, cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import CROP_SIZE, resize
from edge_runtime.inference.manifest import normalise
from training.data.augment import Augmenter, draw_jitter, jitter, moved
from training.data.crops import Corpus, Crop

THINGS = 0.35  # This share of a batch is not human.
AS_CUT = 0.4  # This share is only jittered, and the rest is varied in every way.
# The mesh often misplaces the landmarks of a profile or a tiny face, which is still a face.
MISALIGNED = 0.15
MISALIGNMENT = 6  # Such a crop has this many times the usual errors.
# The detector's mistakes are often tiny. Unless some faces are too, a blur alone would mean that it is no face.
TINY = 0.1
TINY_SIDES = (9, 30)  # Such a crop has between these many pixels a side.


class ThingBatch(NamedTuple):
    """Normalised crops, n x 112 x 112 x 3, and for each 1 if it is a human face or 0 if it is not."""

    crops: Floats
    human: Floats


class ThingBatches:
    """Draws batches. Each data set gives as many faces, since the small ones hold the crowds, profiles and masks."""

    def __init__(self, corpus: Corpus, augment: Augmenter) -> None:
        self._augment = augment
        self._faces = _by_source(corpus.train)
        things = [crop for crop in corpus.non_faces if not crop.sample.held_out]
        # Parts of a photo that were cut at random are many and easy, so they share half of the draws.
        kinds = ([crop for crop in things if crop.is_detected == wanted] for wanted in (True, False))
        self._things = [kind for kind in kinds if kind]

    def __call__(self, rng: np.random.Generator, size: int) -> ThingBatch:
        """Draw `size` crops."""
        human = rng.random(size) >= THINGS
        crops = [self._varied(_draw(self._faces if is_human else self._things, rng), rng) for is_human in human]
        return ThingBatch(normalise(np.stack(crops)), human.astype(np.float32))

    def _varied(self, crop: Crop, rng: np.random.Generator) -> Pixels:
        is_as_cut = rng.random() < AS_CUT
        pixels = jitter(crop.pixels[..., :3], rng) if is_as_cut else self._augment(crop, rng, occlude=True)
        if rng.random() < MISALIGNED:
            pixels = moved(pixels, draw_jitter(rng, MISALIGNMENT))
        if rng.random() < TINY:
            side = int(rng.integers(*TINY_SIDES))
            pixels = cast(Pixels, cv2.resize(resize(pixels, side, side), (CROP_SIZE, CROP_SIZE)))
        return pixels


def _by_source(crops: list[Crop]) -> list[list[Crop]]:
    groups = defaultdict(list)
    for crop in crops:
        groups[crop.sample.source].append(crop)
    return list(groups.values())


def _draw(groups: list[list[Crop]], rng: np.random.Generator) -> Crop:
    group = groups[rng.integers(len(groups))]
    return group[int(rng.integers(len(group)))]
