"""Change a face's colours and marks, under its own light."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.ageing.atlas import (
    HEIGHT,
    OVAL,
    Atlas,
    blur,
    levels,
    lightness,
    logarithm,
    ramp,
    ringed,
    sampled,
)
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.ageing.prototypes import BANDS, Prototype

# Times the averages' difference, which understates the change because their faces are not in register.
OLDER, YOUNGER = 1.4, 1.25
LINED = (25, 45, 65, 90), (0, 0.45, 1.2, 1.45)  # ages, and how deep their lines are drawn
CREASE = np.array([0.8, 1.05, 1.2], np.float32)  # skin is redder in its folds
LEAST_GAINS, MOST_GAINS = np.array([0.6, 0.35, 0.65], np.float32), np.array([1.3, 1.35, 1.2], np.float32)
MOST_MARK, MOST_GLOW = 0.15, 0.1  # in the logarithm: of a mark that is changed, and of light added to bare skin
HUE = 0.8  # the share of the change in hue that is kept
BRIDGE = np.s_[95:125, 120:136]  # of the nose, which glasses cross
USUAL_CONTRAST = 0.7  # between the dark and the light of a face
USUAL_HUES = 0.03  # how far hue varies over a face in a colour photo


def bands(light: Floats, scale: float) -> list[Floats]:
    """The fine, middle and coarse marks. `scale` is pixels for each of the atlas's."""
    blurred = [light, *(blur(light, width * scale) for width in BANDS)]
    return [sharper - softer for sharper, softer in pairwise(blurred)]


class Change(NamedTuple):
    """In the atlas."""

    added: Floats
    gains: Floats  # of each band of the face's own marks

    def of(self, look: Floats) -> Floats:
        marks = ((self.gains - 1) * np.dstack(bands(lightness(look), 1))).sum(axis=2, keepdims=True)
        changed: Floats = look + self.added + marks
        return changed


def has_glasses(look: Floats) -> bool:
    return bool(abs(np.diff(blur(lightness(look), 1)[BRIDGE].mean(axis=1))).max() > 0.045)


def ageing(atlas: Atlas, before: Prototype, after: Prototype) -> Change:
    ratios = after.spread / (before.spread + 1e-4)
    gains = 1 + (np.clip(ratios**2, LEAST_GAINS, MOST_GAINS) - 1) * atlas.skin[..., None]
    change = (OLDER if after.age > before.age else YOUNGER) * (after.look - before.look)
    change -= 0.7 * blur(change * atlas.face[..., None], 20)  # broad patches would pass for light or for stains
    depth = float(np.sqrt(max(np.diff(np.interp((before.age, after.age), *LINED) ** 2)[0], 0)))
    lines = depth * (after.lines + 0.5 * np.minimum(after.lines, 0)) * (1 - 0.7 * atlas.features)
    kept = ((1 - gains) * np.dstack(bands(lightness(before.look), 1))).sum(axis=2)  # the usual marks are in `change`
    return Change(change + (lines + kept)[..., None] * CREASE, gains)


def towards(atlas: Atlas, own: Floats, change: Change, other: Floats, their_change: Change, share: float) -> Change:
    """Also take a share of another face's marks: not the broad ones, which are its light, nor its hair or glasses."""
    difference = lightness(their_change.of(other) - change.of(own))
    marks = MOST_MARK * np.tanh((blur(difference, 1.5) - blur(difference, 12)) / MOST_MARK) * atlas.bare(other)
    if has_glasses(own) or has_glasses(other):
        marks *= ramp(abs(np.arange(HEIGHT) - 118), 38, 50)[:, None]
    return Change(change.added + share * marks[..., None], change.gains)


def retouch(pixels: Pixels, vertices: Floats, atlas: Atlas, own: Floats, change: Change) -> None:
    """In place. The eyes, the teeth, hair over the face and the skin's tone stay as they are."""
    where = atlas.face * (1 - atlas.openings) * atlas.bare(own)
    shares = where * atlas.skin + 1e-6
    added = change.added - np.tensordot(shares / shares.sum(), change.added, 2).astype(np.float32)
    added *= np.clip(np.ptp(np.percentile(lightness(own)[atlas.face > 0.9], (5, 90))) / USUAL_CONTRAST, 0.8, 1.15)
    hues = (own - lightness(own)[..., None])[atlas.face > 0.9].std(axis=0).max()
    light, level = lightness(added), blur(lightness(own), 1)
    # A brow that is already pale cannot fade by as much as the average one.
    room = np.maximum(blur(level * atlas.skin, 10) / (blur(atlas.skin, 10) + 1e-4) - level, 0) * 0.7 + MOST_GLOW
    capped = np.where(light > 0, room * np.tanh(light / room), light)
    added = (capped[..., None] + (added - light[..., None]) * min(hues / USUAL_HUES, 1) * HUE) * where[..., None]

    points, scale = ringed(vertices), atlas.scale(vertices)
    forehead = points[-2 * len(OVAL) : -len(OVAL)][atlas.shape[OVAL, 1] < 50]  # of the inner ring
    patch = Patch(pixels, np.vstack([points[OVAL], forehead]))
    places = patch.field(points, atlas.triangles, atlas.points, 0.7)
    added = sampled(blur(added, 0.4 / scale) if scale < 1 else added, places)
    gains = sampled((change.gains - 1) * where[..., None], places, cv2.INTER_LINEAR)
    logs = logarithm(patch.view)
    for place, band in enumerate(bands(logs, scale)):
        added += gains[..., place, None] * band.clip(-MOST_MARK, MOST_MARK)  # what is stronger is a rim or an edge
    patch.view[:] = levels(logs + added)
