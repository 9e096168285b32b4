"""Find the hair around a face."""

from contextlib import suppress
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_runtime.arrays import Floats, Pixels, sigmoid
from edge_runtime.errors import ModelError
from edge_runtime.faces.ageing.atlas import (
    BROWS,
    OVAL,
    WIDTH,
    Atlas,
    Raster,
    blur,
    lightness,
    logarithm,
    ramp,
    region,
    ringed,
)
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.align import invert, resize, roll, warp, window
from edge_runtime.faces.detectors.mesh import landmarks_of
from edge_runtime.inference.manifest import MODELS
from edge_runtime.inference.model import Model

LEAST_COVER = 0.4  # of the crown, for a head not to be bald
ANYTHING_ELSE = -5  # the log likelihood below which a cell is neither hair nor skin


class Hair(NamedTuple):
    patch: Patch
    cover: Floats  # on the patch's grid
    colour: Floats  # as logarithms


class HairFinder:
    def __init__(self, atlas: Atlas, threads: int = 1) -> None:
        self._atlas, self._brows = atlas, region(atlas.shape, *BROWS, grow=3, soft=3)
        self._model: Model | None = None
        with suppress(ModelError):  # tflite-runtime 2.14 lacks one of its operators, and then finds no hair
            self._model = Model(MODELS / "mediapipe" / "selfie_segmentation.tflite", threads)

    def find(self, pixels: Pixels, vertices: Floats, tone: Floats) -> Hair | None:
        """Hair is what looks more like the crown than the face."""
        if not self._model:
            return None
        atlas, points = self._atlas, ringed(vertices)
        patch = Patch(pixels, points)
        logs = logarithm(resize(patch.view, *patch.grid))
        x, y = Raster(patch.on_grid(points), atlas.triangles, patch.grid).spread(atlas.points, 1e3).transpose(2, 0, 1)
        reach = np.hypot((x - WIDTH / 2) / 92, (y - 150) / 108)  # 1 on the outline of the face
        person, light = _person(self._model, pixels, vertices, patch), lightness(logs)
        grain = np.log(blur(abs(light - blur(light, 1)), 1.5) + 0.004)
        cues = np.dstack([blur(logs, 0.8), grain])
        face = cv2.remap(atlas.skin, x, y, cv2.INTER_NEAREST) * (y > 90) > 0.5
        crown = (y < 90) & (reach > 1.15) & (reach < 1.6) & (cv2.erode(person, np.ones((3, 3))) > 0.9)
        if min(face.sum(), crown.sum()) < 30:
            return None
        as_skin = _likelihood(cues, face)
        sure = crown & (as_skin < np.percentile(as_skin[face], 5))
        if sure.sum() < max(LEAST_COVER * crown.sum(), 30) or _is_hat(logs[sure] - tone / 2):
            return None
        odds = (_likelihood(cues, sure) - np.maximum(as_skin, ANYTHING_ELSE)).clip(-4, 4)
        # Near the face, only what is darker or coarser than skin counts: grey skin is far worse than dark hair.
        darker = ramp(tone.mean() - light, 0.25, 0.6)
        unlike = np.maximum(darker, ramp(blur(grain, 3) - np.median(grain[face]), 0.6, 1.2))
        odds += 3 * ramp(reach, 1.15, 1.35) * ramp(y, 110, 80) - 6 * ramp(reach, 1.25, 1.05) * (1 - unlike)
        odds -= 8 * np.maximum(ramp(reach, 1, 0.85) * ramp(y, 78, 92), cv2.remap(self._brows, x, y, cv2.INTER_LINEAR))
        bounds = ramp(person, 0.4, 0.95) * ramp(reach, 2.05, 1.75) * ramp(y, 250, 160)
        colour = np.median(logs[sure & (light <= np.percentile(light[sure], 65))], axis=0)  # the rest may be scalp
        cover = sigmoid(1.5 * blur(odds.astype(np.float32), 1.2)) * bounds
        if colour[0] - colour[2] < 0.6 * (tone[0] - tone[2]):  # black or grey hair, beside warmer skin
            cover *= _nearer_in_hue(blur(logs, 0.8), colour, tone)
        return Hair(patch, cover, colour)


def _person(model: Model, pixels: Pixels, vertices: Floats, patch: Patch) -> Floats:
    """MediaPipe's chance that each cell of the patch is someone, and not the background."""
    oval, size = vertices[OVAL, :2], model.input_size
    matrix = window(oval.mean(axis=0), 2.8 * float(np.ptp(oval, axis=0).max()), roll(landmarks_of(vertices)), size)
    (chances,) = model(warp(pixels, matrix, size) * np.float32(1 / 255))
    back = invert(matrix)
    back[:, :2] *= np.divide(patch.grid, patch.size)[:, None]
    back[:, 2] = patch.on_grid(back[:, 2])
    return cast(Floats, cv2.warpAffine(chances, back, patch.grid))


def _nearer_in_hue(logs: Floats, hair: Floats, skin: Floats) -> Floats:
    """1 for the hair's hue and 0 for the skin's, which shade does not change."""
    axis = skin - hair - (skin - hair).mean()
    return ramp((logs - hair) @ axis / (axis @ axis + 0.02), 0.5, 0.2)


def _likelihood(cues: Floats, examples: NDArray[np.bool_]) -> Floats:
    """Its logarithm, under the normal distribution of the examples."""
    covariance = np.cov(cues[examples].T) + np.diag([0.03, 0.03, 0.03, 0.2]) ** 2
    whitened = (cues - cues[examples].mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(covariance)).T
    logs: Floats = -((whitened**2).sum(axis=2) + np.linalg.slogdet(covariance)[1]) / 2
    return logs


def _is_hat(colours: Floats) -> bool:
    """Blue, green, scarlet, or black and white at once."""
    red, green, blue = np.median(colours, axis=0)
    contrast = np.ptp(np.percentile(colours.mean(axis=1), (15, 85)))
    return bool(blue - red > 0.65 or green - red > 0.4 or red - green > 0.6 or contrast > 1.6)
