"""Find the hair around a face. Hair is what looks more like the crown of the head than like the face.

The work is done on the grid of a `Patch`. Each cell has its `row` in the atlas, and its `radius`: 1 on the outline of
the face, and more outside it. Each pair of numbers below is the bounds of a `ramp`.
"""

from contextlib import suppress
from typing import NamedTuple, cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Mask, Pixels, sigmoid
from edge_runtime.errors import ModelError
from edge_runtime.faces.ageing.atlas import BROWS, OVAL, WIDTH, Atlas, region, ringed
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.ageing.raster import Raster
from edge_runtime.faces.ageing.tones import blur, lightness, logarithm, ramp
from edge_runtime.faces.align import invert, resize, roll, warp, window
from edge_runtime.faces.detectors.mesh import landmarks_of
from edge_runtime.inference.manifest import MODELS
from edge_runtime.inference.model import Model

# The ellipse of the face in the atlas.
FACE_CENTRE_ROW = 150
FACE_HALF_WIDTH = 92
FACE_HALF_HEIGHT = 108
FAR_OUTSIDE = 1e3  # The atlas coordinates of a cell that is off the mesh.
SEGMENTED_SIDE = 2.8  # The segmenter sees a square of this many faces, to take in the shoulders.

# The examples from which hair and skin are learnt.
BROW_ROW = 90  # Skin is sampled below it, and the crown above it.
CROWN_RADII = 1.15, 1.6
MIN_EXAMPLES = 30  # Cells. Fewer give no usable distribution.
MIN_CROWN_COVER = 0.4  # A head with less hair on its crown is bald.
CUE_NOISE = (0.03, 0.03, 0.03, 0.2)  # The least deviation of red, green, blue and grain in either distribution.
MIN_SKIN_LOG_LIKELIHOOD = -5  # It stands for anything that is neither hair nor skin.
MAX_CUE_LOG_ODDS = 4  # The cues alone never outweigh where a cell is.
HAIR_PERCENTILE = 65  # The colour is that of the darker examples, because the rest may be scalp.

# What a cell's place adds to its log odds of being hair.
CROWN_BONUS = 3
ON_CROWN_RADII = 1.15, 1.35
ON_CROWN_ROWS = 110, 80
NEAR_FACE_PENALTY = 6  # Grey skin is far worse than dark hair, so near the face only what is unlike skin counts.
NEAR_FACE_RADII = 1.25, 1.05
DARKER_THAN_SKIN = 0.25, 0.6
COARSER_THAN_SKIN = 0.6, 1.2
FACE_PENALTY = 8  # On the face itself and on the brows.
IN_FACE_RADII = 1, 0.85
IN_FACE_ROWS = 78, 92

# Where hair can be at all.
PERSON_CHANCES = 0.4, 0.95
HEAD_RADII = 2.05, 1.75
ABOVE_SHOULDERS_ROWS = 250, 160
COOL_HAIR_WARMTH = 0.6  # Hair with less than this share of the skin's red over blue is black or grey.

# Differences in log level that no hair has.
HAT_BLUE_OVER_RED = 0.65
HAT_GREEN_OVER_RED = 0.4
HAT_RED_OVER_GREEN = 0.6
HAT_CONTRAST = 1.6


class Hair(NamedTuple):
    """Holds the hair of one head."""

    patch: Patch
    cover: Floats  # From 0 to 1, for each cell of the patch's grid.
    colour: Floats  # Log levels, in shape (3,).


class HairFinder:
    """Finds hair, within what MediaPipe's selfie segmenter takes for a person."""

    def __init__(self, atlas: Atlas, threads: int = 1) -> None:
        self._atlas = atlas
        self._brows = region(atlas.shape, *BROWS, grow=3, soft=3)
        self._segmenter: Model | None = None
        with suppress(ModelError):  # tflite-runtime 2.14 lacks one of its operators, and then finds no hair.
            self._segmenter = Model(MODELS / "mediapipe" / "selfie_segmentation.tflite", threads)

    def find(self, pixels: Pixels, vertices: Floats, tone: Floats) -> Hair | None:
        """Return the hair of the face with this mesh and skin tone, or None if it is bald, hidden or under a hat."""
        if not self._segmenter:
            return None
        atlas = self._atlas
        points = ringed(vertices)
        patch = Patch(pixels, points)
        in_atlas = Raster(patch.on_grid(points), atlas.triangles, patch.grid).spread(atlas.points, FAR_OUTSIDE)
        column, row = in_atlas.transpose(2, 0, 1)
        radius = np.hypot((column - WIDTH / 2) / FACE_HALF_WIDTH, (row - FACE_CENTRE_ROW) / FACE_HALF_HEIGHT)
        person = _person_chances(self._segmenter, pixels, vertices, patch)

        # A cell's cues are its colour, and its grain: the logarithm of how much fine detail it has.
        logs = logarithm(resize(patch.view, *patch.grid))
        light = lightness(logs)
        colours = blur(logs, 0.8)
        grain = np.log(blur(abs(light - blur(light, 1)), 1.5) + 0.004)
        cues = np.dstack([colours, grain])

        # The examples of hair are the cells of the crown that hardly any skin looks like.
        skin = cv2.remap(atlas.skin, column, row, cv2.INTER_NEAREST) * (row > BROW_ROW) > 0.5
        well_inside_person = cv2.erode(person, np.ones((3, 3))) > 0.9
        crown = (row < BROW_ROW) & (radius > CROWN_RADII[0]) & (radius < CROWN_RADII[1]) & well_inside_person
        if min(skin.sum(), crown.sum()) < MIN_EXAMPLES:
            return None
        as_skin = _log_likelihood(cues, skin)
        hair = crown & (as_skin < np.percentile(as_skin[skin], 5))
        if hair.sum() < max(MIN_CROWN_COVER * crown.sum(), MIN_EXAMPLES) or _is_hat(logs[hair] - tone / 2):
            return None

        log_odds = _log_likelihood(cues, hair) - np.maximum(as_skin, MIN_SKIN_LOG_LIKELIHOOD)
        log_odds = log_odds.clip(-MAX_CUE_LOG_ODDS, MAX_CUE_LOG_ODDS)
        darker = ramp(tone.mean() - light, *DARKER_THAN_SKIN)
        coarser = ramp(blur(grain, 3) - np.median(grain[skin]), *COARSER_THAN_SKIN)
        bonus = CROWN_BONUS * ramp(radius, *ON_CROWN_RADII) * ramp(row, *ON_CROWN_ROWS)
        penalty = NEAR_FACE_PENALTY * ramp(radius, *NEAR_FACE_RADII) * (1 - np.maximum(darker, coarser))
        log_odds += bonus - penalty
        in_face = ramp(radius, *IN_FACE_RADII) * ramp(row, *IN_FACE_ROWS)
        log_odds -= FACE_PENALTY * np.maximum(in_face, cv2.remap(self._brows, column, row, cv2.INTER_LINEAR))

        possible = ramp(person, *PERSON_CHANCES) * ramp(radius, *HEAD_RADII) * ramp(row, *ABOVE_SHOULDERS_ROWS)
        cover = sigmoid(1.5 * blur(log_odds.astype(np.float32), 1.2)) * possible
        colour = np.median(logs[hair & (light <= np.percentile(light[hair], HAIR_PERCENTILE))], axis=0)
        if colour[0] - colour[2] < COOL_HAIR_WARMTH * (tone[0] - tone[2]):
            cover *= _nearer_in_hue(colours, colour, tone)
        return Hair(patch, cover, colour)


def _person_chances(segmenter: Model, pixels: Pixels, vertices: Floats, patch: Patch) -> Floats:
    """Return the chance that each cell of the patch is someone, and not the background."""
    oval = vertices[OVAL, :2]
    side = SEGMENTED_SIDE * float(np.ptp(oval, axis=0).max())
    matrix = window(oval.mean(axis=0), side, roll(landmarks_of(vertices)), segmenter.input_size)
    (chances,) = segmenter(warp(pixels, matrix, segmenter.input_size) * np.float32(1 / 255))
    to_grid = invert(matrix)
    to_grid[:, :2] *= np.divide(patch.grid, patch.size)[:, None]
    to_grid[:, 2] = patch.on_grid(to_grid[:, 2])
    return cast(Floats, cv2.warpAffine(chances, to_grid, patch.grid))


def _nearer_in_hue(logs: Floats, hair: Floats, skin: Floats) -> Floats:
    """Return 1 where a cell has the hair's hue, and 0 where it has the skin's. Shade changes neither."""
    axis = skin - hair - (skin - hair).mean()
    towards_skin = (logs - hair) @ axis / (axis @ axis + 0.02)
    return ramp(towards_skin, 0.5, 0.2)


def _log_likelihood(cues: Floats, examples: Mask) -> Floats:
    """Score each cell under the normal distribution of the examples' cues, up to a constant."""
    covariance = np.cov(cues[examples].T) + np.diag(CUE_NOISE) ** 2
    whitened = (cues - cues[examples].mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(covariance)).T
    scores: Floats = -((whitened**2).sum(axis=2) + np.linalg.slogdet(covariance)[1]) / 2
    return scores


def _is_hat(colours: Floats) -> bool:
    """Tell whether log levels of shape (cells, 3) are blue, green, scarlet, or black and white at once."""
    red, green, blue = np.median(colours, axis=0)
    contrast = np.ptp(np.percentile(colours.mean(axis=1), (15, 85)))
    return bool(
        blue - red > HAT_BLUE_OVER_RED
        or green - red > HAT_GREEN_OVER_RED
        or red - green > HAT_RED_OVER_GREEN
        or contrast > HAT_CONTRAST
    )
