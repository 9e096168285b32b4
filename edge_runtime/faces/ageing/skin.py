"""Change a face's colours and marks, under its own light. A `look` is an unwrapped face, in log levels."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.ageing.atlas import HEIGHT, OVAL, Atlas, ringed
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.ageing.prototypes import BANDS, Prototype
from edge_runtime.faces.ageing.tones import blur, levels, lightness, logarithm, ramp, sampled

# The prototypes' difference understates the change, because their faces are not in register. It is multiplied by these.
OLDER_GAIN = 1.4
YOUNGER_GAIN = 1.25
BROAD_SIGMA = 20  # Pixels. Patches this broad would pass for light or for stains.
BROAD_REMOVED = 0.7  # This share of them is taken out.
# The bounds on the factor for each of `BANDS` of a face's own marks. Beyond them, skin looks plastic or dirty.
MIN_BAND_GAINS = np.array([0.6, 0.35, 0.65], np.float32)
MAX_BAND_GAINS = np.array([1.3, 1.35, 1.2], np.float32)

LINE_DEPTH_BY_AGE = (25, 45, 65, 90), (0, 0.45, 1.2, 1.45)  # Ages, and how deep their lines are drawn.
FURROW_BOOST = 0.5  # The dark side of a line is deepened by this share.
LINES_OFF_FEATURES = 0.7  # Lines are faded by this share on the eyes, the brows and the lips.
CREASE_COLOUR = np.array([0.8, 1.05, 1.2], np.float32)  # Skin is redder in its folds.

MAX_MARK = 0.15  # In log levels. What is stronger is a rim or an edge, and is not changed further.
MAX_GLOW = 0.1  # The most light that is added to bare skin, in log levels.
MAX_FADE = 0.7  # A dark mark is lightened by at most this share of the way to the skin around it.
HUE_KEPT = 0.8  # The share of the change in hue that is applied.
USUAL_CONTRAST = 0.7  # Between the dark and the light of a face.
CONTRAST_GAIN_RANGE = 0.8, 1.15  # A flatter photo gets a weaker change, within these factors.
USUAL_HUE_SPREAD = 0.03  # How far hue varies over a face in a colour photo. Black and white gets no colour.

NOSE_BRIDGE = np.s_[95:125, 120:136]  # The part of the atlas that glasses cross.
GLASSES_EDGE = 0.045  # A step in log level from one row to the next there, which a bare nose does not have.
GLASSES_ROW = 118
BEYOND_GLASSES = 38, 50  # The `ramp` of rows from there, over which their frames end.
FOREHEAD_TOP_ROW = 50  # Above it, skin reaches beyond the oval.


class Change(NamedTuple):
    """Describes a change of skin, as two images of shape (HEIGHT, WIDTH, 3) in the atlas."""

    added: Floats  # Log levels, for each colour.
    gains: Floats  # The factor on each of `BANDS` of the face's own marks.

    def applied_to(self, look: Floats) -> Floats:
        """Return a look with this change."""
        marks = ((self.gains - 1) * np.dstack(bands(lightness(look), 1))).sum(axis=2, keepdims=True)
        changed: Floats = look + self.added + marks
        return changed


def bands(image: Floats, scale: float) -> list[Floats]:
    """Split off the fine, middle and coarse marks, as differences of Gaussians.

    `scale` is the image's pixels for each of the atlas's.
    """
    blurred = [image] + [blur(image, sigma * scale) for sigma in BANDS]
    return [sharper - softer for sharper, softer in pairwise(blurred)]


def has_glasses(look: Floats) -> bool:
    """Tell whether a sharp edge crosses the bridge of the nose."""
    rows = blur(lightness(look), 1)[NOSE_BRIDGE].mean(axis=1)
    return bool(abs(np.diff(rows)).max() > GLASSES_EDGE)


def ageing(atlas: Atlas, before: Prototype, after: Prototype) -> Change:
    """Return the change of skin from one age to another."""
    spread_ratios = after.spread / (before.spread + 1e-4)
    gains = 1 + (np.clip(spread_ratios**2, MIN_BAND_GAINS, MAX_BAND_GAINS) - 1) * atlas.skin[..., None]
    colours = (OLDER_GAIN if after.age > before.age else YOUNGER_GAIN) * (after.look - before.look)
    colours -= BROAD_REMOVED * blur(colours * atlas.face[..., None], BROAD_SIGMA)

    # New lines are independent of those that the face has, so their depths add as squares.
    squared_before, squared_after = np.interp((before.age, after.age), *LINE_DEPTH_BY_AGE) ** 2
    depth = float(np.sqrt(max(squared_after - squared_before, 0)))
    lines = (
        depth * (after.lines + FURROW_BOOST * np.minimum(after.lines, 0)) * (1 - LINES_OFF_FEATURES * atlas.features)
    )
    # The marks that everyone has are already changed by `colours`, so what the gains would do to them is undone.
    usual_marks = ((1 - gains) * np.dstack(bands(lightness(before.look), 1))).sum(axis=2)
    return Change(colours + (lines + usual_marks)[..., None] * CREASE_COLOUR, gains)


def towards(atlas: Atlas, own: Floats, change: Change, other: Floats, their_change: Change, share: float) -> Change:
    """Add to a change a `share` of another look's marks, as the two would differ once both are changed.

    The broad marks are left out, because they are its light, and so are its hair and any glasses.
    """
    difference = lightness(their_change.applied_to(other) - change.applied_to(own))
    middle_band = blur(difference, 1.5) - blur(difference, 12)
    marks = MAX_MARK * np.tanh(middle_band / MAX_MARK) * atlas.bare(other)
    if has_glasses(own) or has_glasses(other):
        marks *= ramp(abs(np.arange(HEIGHT) - GLASSES_ROW), *BEYOND_GLASSES)[:, None]
    return Change(change.added + share * marks[..., None], change.gains)


def retouch(pixels: Pixels, vertices: Floats, atlas: Atlas, look: Floats, change: Change) -> None:
    """Apply a change to the face with this mesh and look, in place.

    The eyes, the teeth, hair over the face and the skin's tone stay as they are.
    """
    mask = atlas.face * (1 - atlas.openings) * atlas.bare(look)
    added = _fitted_to_look(atlas, look, change.added, mask)

    points = ringed(vertices)
    inner_ring = points[-2 * len(OVAL) : -len(OVAL)]
    patch = Patch(pixels, np.vstack([points[OVAL], inner_ring[atlas.shape[OVAL, 1] < FOREHEAD_TOP_ROW]]))
    in_atlas = patch.field(points, atlas.triangles, atlas.points, smoothing=0.7)
    scale = atlas.scale(vertices)
    if scale < 1:
        added = blur(added, 0.4 / scale)  # A face that is smaller than the atlas would alias.
    added = sampled(added, in_atlas)
    extra_gains = sampled((change.gains - 1) * mask[..., None], in_atlas, cv2.INTER_LINEAR)

    logs = logarithm(patch.view)
    for index, band in enumerate(bands(logs, scale)):
        added += extra_gains[..., index, None] * band.clip(-MAX_MARK, MAX_MARK)
    patch.view[:] = levels(logs + added)


def _fitted_to_look(atlas: Atlas, look: Floats, added: Floats, mask: Floats) -> Floats:
    """Suit added log levels to one face: keep its tone, and follow its contrast and its colourfulness."""
    skin_weights = mask * atlas.skin + 1e-6
    added = added - np.tensordot(skin_weights / skin_weights.sum(), added, 2).astype(np.float32)
    own_light = lightness(look)
    inner_face = atlas.face > 0.9
    contrast = np.ptp(np.percentile(own_light[inner_face], (5, 90)))
    added *= np.clip(contrast / USUAL_CONTRAST, *CONTRAST_GAIN_RANGE)

    # A brow that is already pale cannot fade by as much as the average one.
    level = blur(own_light, 1)
    skin_around = blur(level * atlas.skin, 10) / (blur(atlas.skin, 10) + 1e-4)
    headroom = np.maximum(skin_around - level, 0) * MAX_FADE + MAX_GLOW
    added_light = lightness(added)
    capped_light = np.where(added_light > 0, headroom * np.tanh(added_light / headroom), added_light)

    hue_spread = (look - own_light[..., None])[inner_face].std(axis=0).max()
    added_hue = (added - added_light[..., None]) * min(hue_spread / USUAL_HUE_SPREAD, 1) * HUE_KEPT
    fitted: Floats = (capped_light[..., None] + added_hue) * mask[..., None]
    return fitted
