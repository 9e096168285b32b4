"""Turn hair grey, or back."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_runtime.arrays import Floats, Pixels, sigmoid
from edge_runtime.faces.ageing.atlas import (
    DARK,
    OVAL,
    WIDTH,
    Atlas,
    Raster,
    blur,
    exposed,
    lightness,
    logarithm,
    ramp,
    ringed,
)
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.align import invert, resize, roll, warp, window
from edge_runtime.faces.mesh import landmarks_of
from edge_runtime.inference.model import MODELS, Model

GREYING = (35, 50, 65, 85), (0, 0.25, 0.65, 0.85)  # ages, and how grey hair usually is
GREY, BROWN = np.log([156, 152, 149], dtype=np.float32), np.log([92, 74, 62], dtype=np.float32)
USUAL_SKIN = np.log(165)  # the lightness under which they look so
MOST_GAIN = 2.4  # black hair that is lit up further looks like fog
LEAST_COVER = 0.4  # of the crown, for a head not to be bald
ANYTHING_ELSE = -5  # the log likelihood below which a cell is neither hair nor skin


class Hair(NamedTuple):
    cover: Floats  # on the patch's grid
    colour: Floats


class Hairdresser:
    def __init__(self, threads: int = 1) -> None:
        self._model = Model(MODELS / "mediapipe" / "selfie_segmentation.tflite", threads)

    def recolour(
        self, pixels: Pixels, vertices: Floats, atlas: Atlas, tone: Floats, before: float, after: float
    ) -> None:
        """In place, from one age to another."""
        start, end = np.interp((before, after), *GREYING)
        patch = Patch(pixels, ringed(vertices))
        if abs(end - start) < 0.02 or not (hair := self._find(pixels, vertices, atlas, tone, patch)):
            return
        colour = hair.colour
        exposure = np.clip(tone.mean() - USUAL_SKIN, -0.6, 0.1) * 0.7
        if end > start:
            share, target = (end - start) / (1 - start), np.maximum(GREY + exposure, colour.mean())
        else:
            greyness = ramp(np.ptp(colour) - np.ptp(tone) / 2, 0.25, 0.05) * ramp(
                colour.mean() - tone.mean(), -0.9, -0.4
            )
            share, target = (start - end) / start * float(greyness), np.minimum(BROWN + exposure, colour)
        if np.ptp(tone) < 0.03:  # a photo in black and white
            target = np.full(3, target.mean())
        target += (tone - tone.mean()) * ramp(np.ptp(tone), 0.6, 1.3) * 0.6  # under coloured light
        _dye(patch, hair, float(share), target, tone)

    def _find(self, pixels: Pixels, vertices: Floats, atlas: Atlas, tone: Floats, patch: Patch) -> Hair | None:
        """Hair is what looks more like the crown than the face."""
        points, logs = ringed(vertices), logarithm(resize(patch.view, *patch.grid))
        x, y = Raster(patch.on_grid(points), atlas.triangles, patch.grid).spread(atlas.points, 1e3).transpose(2, 0, 1)
        reach = np.hypot((x - WIDTH / 2) / 92, (y - 150) / 108)  # 1 on the outline of the face
        person, light = self._person(pixels, vertices, patch), lightness(logs)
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
        unlike = np.maximum(
            ramp(tone.mean() - light, 0.35, 0.8), ramp(blur(grain, 3) - np.median(grain[face]), 0.6, 1.2)
        )
        odds += 3 * ramp(reach, 1.15, 1.35) * ramp(y, 110, 80) - 6 * ramp(reach, 1.25, 1.05) * (1 - unlike)
        odds -= 8 * ramp(reach, 1, 0.85) * ramp(y, 65, 85)
        bounds = ramp(person, 0.4, 0.95) * ramp(reach, 2.05, 1.75) * ramp(y, 250, 160)
        cover = sigmoid(1.5 * blur(odds.astype(np.float32), 1.2)) * bounds
        return Hair(cover, np.median(logs[sure], axis=0))

    def _person(self, pixels: Pixels, vertices: Floats, patch: Patch) -> Floats:
        """MediaPipe's chance that each cell of the patch is someone, and not the background."""
        oval, size = vertices[OVAL, :2], self._model.input_size
        matrix = window(oval.mean(axis=0), 2.8 * np.ptp(oval, axis=0).max(), roll(landmarks_of(vertices)), size)
        (chances,) = self._model(warp(pixels, matrix, size) * np.float32(1 / 255))
        back = invert(matrix)
        back[:, :2] *= np.divide(patch.grid, patch.size)[:, None]
        back[:, 2] = patch.on_grid(back[:, 2])
        return cast(Floats, cv2.warpAffine(chances, back, patch.grid))


def _dye(patch: Patch, hair: Hair, share: float, target: Floats, tone: Floats) -> None:
    """Where dark hair meets skin, a pixel's lightness tells how much of it is hair, so that no halo forms."""
    pixels, wanted = patch.view.astype(np.float32), (np.exp(target) - DARK).astype(np.float32)
    light, usual, skin = lightness(pixels), *(float(np.exp(each).mean()) - DARK for each in (hair.colour, tone))
    soft = blur(light, max(patch.size) / 200)
    mixed = ramp((skin - np.maximum(light, soft)) / (skin - usual), 0.95, 0.15) if usual < 0.42 * skin - 5 else 0
    amount = patch.enlarged(hair.cover * np.float32(share)) * (1 - mixed)
    gain = min((wanted.mean() + DARK) / (usual + DARK), MOST_GAIN) ** 1.3
    dyed = exposed(light + (light - soft).clip(-10, 10) * (gain > 1) * 0.5 + DARK / 3, gain)[..., None] * (
        wanted / wanted.mean()
    )
    patch.view[:] = (pixels + amount[..., None] * (dyed - pixels) + 0.5).clip(0, 255)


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
