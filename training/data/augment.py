"""Make a stored crop look like the same face in another photo."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import CROP_SIZE, resize
from edge_runtime.inference.manifest import normalise
from training.data.crops import Crop
from training.data.occlusion import wear_glasses, wear_mask

LUMA = np.array([0.299, 0.587, 0.114])  # These are the shares of red, green and blue in brightness.
BLENDED = 0.35  # This share of the unlabelled faces is a blend of two, and so a person never seen before.
FILLED = 0.7  # The rest keep the border that the runtime gives a face at the edge of a photo.
# These are the shares of faces that are given each hardship.
MASKED = 0.11
IN_SUNGLASSES = 0.13
IN_GLASSES = 0.05
OLD_PRINT = 0.22
DARK = 0.05


class Augmenter:
    """Varies crops. Borders are filled from other faces, so nothing can be learnt from how tightly a set was cut."""

    def __init__(self, crops: Sequence[Crop]) -> None:
        whole = [crop for crop in crops if crop.pixels[::16, ::16, 3].mean() > 250]
        self._crops = crops
        self._backdrops = whole or crops
        self._chances = np.array([crop.pixels[::8, ::8, 3].mean() for crop in crops]) ** 2
        self._chances /= self._chances.sum()
        self._masked = [crop for crop in crops if crop.sample.masked]

    def unlabelled(self, rng: np.random.Generator, size: int) -> Floats:
        """Return normalised faces of every kind. Tight crops lack hair, ears and background, so come less often."""
        faces = []
        for first, second in rng.choice(len(self._crops), (size, 2), p=self._chances):
            pixels = self(self._crops[first], rng, occlude=True)
            if rng.random() < BLENDED:
                pixels = blend(pixels, self(self._crops[second], rng), rng)
            faces.append(pixels)
        return normalise(np.stack(faces))

    def __call__(self, crop: Crop, rng: np.random.Generator, occlude: bool = False) -> Pixels:
        """Return the face, 112 x 112 x 3, as another photo might show it. With `occlude`, some faces are covered."""
        pixels = self.framed(crop, rng)
        return photographed(jitter(self.occlude(pixels, rng) if occlude else pixels, rng), rng)

    def framed(self, crop: Crop, rng: np.random.Generator) -> Pixels:
        """Return the crop's colours. Most times, what lies beyond its photo is filled in."""
        return self.fill_border(crop.pixels, rng) if rng.random() < FILLED else crop.pixels[..., :3]

    def occlude(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        """Return some faces covered, and the rest as they are. Landmarks are less exact on a covered face."""
        chance = rng.random()
        if chance < MASKED:
            real = self._masked[rng.integers(len(self._masked))] if self._masked and rng.random() < 0.4 else None
            masked = wear_mask(pixels, rng, real.pixels[..., :3] if real else None)
            return moved(masked, draw_jitter(rng, strength=0.8, mirrored=0))
        if chance < MASKED + IN_SUNGLASSES:
            return moved(wear_glasses(pixels, rng, tinted=True), draw_jitter(rng, strength=0.5, mirrored=0))
        if chance < MASKED + IN_SUNGLASSES + IN_GLASSES:
            return wear_glasses(pixels, rng, tinted=False)
        return pixels

    def fill_border(self, rgba: Pixels, rng: np.random.Generator) -> Pixels:
        """Return the crop with another face's picture wherever it reaches beyond its own photo."""
        backdrop = self._backdrops[int(rng.integers(len(self._backdrops)))].pixels
        blur = 2 * int(rng.integers(6)) + 1
        share = cv2.blur(rgba[..., 3].astype(np.float32) / 255, (blur, blur))
        return cast(Pixels, cv2.blendLinear(rgba, backdrop, share, 1 - share)[..., :3])


def blend(first: Pixels, second: Pixels, rng: np.random.Generator) -> Pixels:
    """Mix two faces, with more of one here and of the other there."""
    coarse = rng.normal(0.5, rng.uniform(0.05, 0.6), (4, 3)).clip(0, 1).astype(np.float32)
    share = cv2.resize(coarse, (CROP_SIZE, CROP_SIZE))
    return cast(Pixels, cv2.blendLinear(first, second, share, 1 - share))


def jitter(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Return the face with the errors of alignment, and perhaps in a mirror."""
    return moved(pixels, draw_jitter(rng))


def draw_jitter(rng: np.random.Generator, strength: float = 1, mirrored: float = 0.5) -> Floats:
    """Return a 2 x 3 matrix with the errors of alignment. `mirrored` is the chance that it also swaps the sides."""
    middle = (CROP_SIZE - 1) / 2
    degrees = rng.normal(0, 3 * strength)
    zoom = np.exp(rng.normal(0, 0.035 * strength))
    matrix = cast(Floats, cv2.getRotationMatrix2D((middle, middle), degrees, zoom))
    matrix[:, 2] += rng.normal(0, 1.5 * strength, 2)
    if rng.random() < mirrored:
        matrix[0] = np.array([0, 0, 2 * middle]) - matrix[0]
    return matrix


def moved(pixels: Pixels, matrix: Floats) -> Pixels:
    """Return the face warped by a 2 x 3 matrix."""
    size = (CROP_SIZE, CROP_SIZE)
    return cast(Pixels, cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def photographed(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Return the face in other light, through another camera."""
    light = rng.choice([as_old_print, darken, recolour], p=[OLD_PRINT, DARK, 1 - OLD_PRINT - DARK])
    return degrade(light(pixels, rng), rng)


def recolour(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Show the face in other light, or in black and white."""
    if rng.random() < 0.35:
        return pixels
    saturation = 0 if rng.random() < 0.08 else rng.uniform(0.6, 1.3)
    tint = np.exp(rng.normal(0, 0.06, (3, 1)))
    contrast = rng.uniform(0.65, 1.2)
    mix = (saturation * np.eye(3) + (1 - saturation) * LUMA) * tint * contrast
    lift = 110 * (1 - contrast) + rng.normal(0, 15) + rng.normal(0, 4, 3)
    return cast(Pixels, cv2.transform(pixels, np.column_stack([mix, lift])))


def as_old_print(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Show the face as a scan of a print: soft, grainy, and either toned black and white or in faded dyes."""
    if rng.random() < 0.6:
        # Early film saw blue better than red, which darkens skin and lips.
        sensitivity = rng.dirichlet(LUMA * 8 + 0.5)
        toning = 1 + rng.uniform(-0.03, 0.16) * (rng.random() < 0.5) * np.array([[1], [0.1], [-1]])
        mix = toning * sensitivity
    else:
        saturation = rng.uniform(0.35, 1.3)
        cast_of_dyes = np.exp(rng.normal((0.06, -0.02, -0.06), 0.08))[:, None]
        mix = (saturation * np.eye(3) + (1 - saturation) * LUMA) * cast_of_dyes
    soft = cv2.GaussianBlur(cv2.transform(pixels, mix), (0, 0), rng.uniform(0.3, 1.2))
    grain = cv2.GaussianBlur(rng.standard_normal(soft.shape[:2], np.float32), (0, 0), rng.uniform(0.3, 1))
    grainy = (soft + grain[..., None] * np.float32(rng.uniform(0, 7) / grain.std())).clip(0, 255).astype(np.uint8)

    # The paper's curve is steep in the middle, so highlights and shadows lose their detail. Then the print fades.
    levels = np.linspace(0, 1, 256) ** np.exp(rng.normal(-0.1, 0.25))
    curve = np.tanh((levels - rng.uniform(0.35, 0.6)) * rng.uniform(0.5, 4))
    black = rng.uniform(0, 60)
    white = rng.uniform(195, 255)
    return cast(Pixels, cv2.LUT(grainy, np.interp(curve, curve[[0, -1]], (black, white)).astype(np.uint8)))


def darken(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Show the face underexposed, with a sensor's noise."""
    dim = pixels * rng.uniform(0.15, 0.5) * np.exp(rng.normal(0, 0.1, 3))
    dark: Pixels = rng.normal(dim, rng.uniform(0.5, 3)).clip(0, 255).astype(np.uint8)
    return dark


def degrade(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Show the face as if it had been small, grainy or compressed."""
    side = int(rng.integers(28, 100)) if rng.random() < 0.3 else CROP_SIZE
    small = resize(pixels, side, side)
    if rng.random() < 0.15:
        small = np.clip(small + rng.normal(0, rng.uniform(1, 7), (side, side, 1)), 0, 255).astype(np.uint8)
    if rng.random() < 0.2:
        _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
        small = cast(Pixels, cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return cast(Pixels, cv2.resize(small, (CROP_SIZE, CROP_SIZE)))
