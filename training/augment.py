"""Make a stored crop look like the same face in another photo."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import CROP_SIZE, resize
from edge_runtime.inference.manifest import normalise
from training.crops import Crop

LUMA = np.array([0.299, 0.587, 0.114])
BLENDED = 0.35  # the share of unlabelled faces that are a blend of two, and so a person never seen before


class Augmenter:
    """Borders are filled from other faces, so that nothing can be learnt from how tightly a set was cropped."""

    def __init__(self, crops: Sequence[Crop]) -> None:
        whole = [crop for crop in crops if crop.pixels[::16, ::16, 3].mean() > 250]
        self._crops, self._backdrops = crops, whole or crops
        self._chances = np.array([crop.pixels[::8, ::8, 3].mean() for crop in crops]) ** 2
        self._chances /= self._chances.sum()

    def unlabelled(self, rng: np.random.Generator, size: int) -> Floats:
        """Faces to imitate a teacher on. Tight crops lack hair, ears and background, so they come less often."""
        faces = []
        for first, second in rng.choice(len(self._crops), (size, 2), p=self._chances):
            pixels = self(self._crops[first], rng)
            if rng.random() < BLENDED:
                pixels = blend(pixels, self(self._crops[second], rng), rng)
            faces.append(pixels)
        return normalise(np.stack(faces))

    def __call__(self, crop: Crop, rng: np.random.Generator) -> Pixels:
        pixels = self.fill_border(crop.pixels, rng) if rng.random() < 0.7 else crop.pixels[..., :3]
        return degrade(recolour(jitter(pixels, rng), rng), rng)

    def fill_border(self, rgba: Pixels, rng: np.random.Generator) -> Pixels:
        backdrop = self._backdrops[int(rng.integers(len(self._backdrops)))].pixels
        blur = 2 * int(rng.integers(6)) + 1
        share = cv2.blur(rgba[..., 3].astype(np.float32) / 255, (blur, blur))
        return cast(Pixels, cv2.blendLinear(rgba, backdrop, share, 1 - share)[..., :3])


def blend(first: Pixels, second: Pixels, rng: np.random.Generator) -> Pixels:
    """More of one face here and of the other there."""
    coarse = rng.normal(0.5, rng.uniform(0.05, 0.6), (4, 3)).clip(0, 1).astype(np.float32)
    share = cv2.resize(coarse, (CROP_SIZE, CROP_SIZE))
    return cast(Pixels, cv2.blendLinear(first, second, share, 1 - share))


def jitter(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """The errors of alignment, and a mirror."""
    middle = (CROP_SIZE - 1) / 2
    matrix = cast(Floats, cv2.getRotationMatrix2D((middle, middle), rng.normal(0, 3), np.exp(rng.normal(0, 0.035))))
    matrix[:, 2] += rng.normal(0, 1.5, 2)
    if rng.random() < 0.5:
        matrix[0] = np.array([0, 0, 2 * middle]) - matrix[0]
    size = (CROP_SIZE, CROP_SIZE)
    return cast(Pixels, cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def recolour(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Other light, black-and-white film and faded prints."""
    if rng.random() < 0.25:
        return pixels
    saturation = 0 if rng.random() < 0.2 else rng.uniform(0.6, 1.3)
    tint, contrast = np.exp(rng.normal(0, 0.06, (3, 1))), rng.uniform(0.65, 1.2)
    mix = (saturation * np.eye(3) + (1 - saturation) * LUMA) * tint * contrast
    lift = 110 * (1 - contrast) + rng.normal(0, 15) + rng.normal(0, 4, 3)
    return cast(Pixels, cv2.transform(pixels, np.column_stack([mix, lift])))


def degrade(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Small faces, grain and compression."""
    side = int(rng.integers(28, 100)) if rng.random() < 0.3 else CROP_SIZE
    small = resize(pixels, side, side)
    if rng.random() < 0.15:
        small = np.clip(small + rng.normal(0, rng.uniform(1, 7), (side, side, 1)), 0, 255).astype(np.uint8)
    if rng.random() < 0.2:
        _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
        small = cast(Pixels, cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return cast(Pixels, cv2.resize(small, (CROP_SIZE, CROP_SIZE)))
