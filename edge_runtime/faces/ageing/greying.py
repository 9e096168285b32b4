"""Turn hair grey, or back. Colours are log levels of shape (3,), and each pair of numbers is the bounds of a `ramp`."""

import numpy as np

from edge_runtime.arrays import Floats
from edge_runtime.faces.ageing.hair import Hair
from edge_runtime.faces.ageing.tones import BLACK_OFFSET, blur, exposed, lightness, ramp

GREYNESS_BY_AGE = (35, 50, 65, 85), (0, 0.25, 0.65, 0.85)  # Ages, and how grey hair usually is.
GREY = np.log([156, 152, 149], dtype=np.float32)
BROWN = np.log([92, 74, 62], dtype=np.float32)  # What grey hair is taken to have been.
USUAL_SKIN = np.log(165)  # The lightness of skin in the light under which they look so.
# Hair follows this share of the skin's departure from that, within bounds, because the rest may be the skin's own tone.
EXPOSURE_SHARE = 0.7
EXPOSURE_RANGE = -0.6, 0.1

# Only hair that is grey is darkened: it must be colourless, and not much darker than the skin.
COLOURLESS = 0.25, 0.05
PALE = -0.9, -0.4
MONOCHROME_SPREAD = 0.03  # Skin whose channels differ by less is in a black-and-white photo.
COLOURED_LIGHT_SPREAD = 0.6, 1.3  # Skin whose channels differ by this much is under coloured light.
COLOURED_LIGHT_SHARE = 0.6  # The hair takes on this share of that colour.

MAX_GAIN = 2.4  # Black hair that is lit up further looks like fog.
GAIN_POWER = 1.3  # It makes up for the flattening of the curve in `exposed`.
DARK_HAIR_SHARE = 0.3  # Below this share of the skin's level, a pixel's lightness tells how much of it is hair.
MAX_STRAND_CONTRAST = 10  # Levels. Hair that is lightened gets half of this detail added, to keep its strands.


def greying(before: float, after: float) -> float:
    """Return the share of the way to grey hair between two ages, or back from it if negative."""
    start, end = np.interp((before, after), *GREYNESS_BY_AGE)
    return float((end - start) / (1 - start if end >= start else start))


def recolour(hair: Hair, share: float, tone: Floats) -> None:
    """Move hair by a `share` from `greying`, in place, under the light that the skin's `tone` shows."""
    exposure = np.clip(tone.mean() - USUAL_SKIN, *EXPOSURE_RANGE) * EXPOSURE_SHARE
    if share > 0:
        target = np.maximum(GREY + exposure, hair.colour.mean())
    else:
        colourless = ramp(np.ptp(hair.colour) - np.ptp(tone) / 2, *COLOURLESS)
        share *= -float(colourless * ramp(hair.colour.mean() - tone.mean(), *PALE))
        target = np.minimum(BROWN + exposure, hair.colour)
    if np.ptp(tone) < MONOCHROME_SPREAD:
        target = np.full(3, target.mean())
    target += (tone - tone.mean()) * ramp(np.ptp(tone), *COLOURED_LIGHT_SPREAD) * COLOURED_LIGHT_SHARE
    _dye(hair, share, target, tone)


def _dye(hair: Hair, share: float, target: Floats, tone: Floats) -> None:
    """Blend the hair towards the colour `target`. The work is in plain levels."""
    patch = hair.patch
    pixels = patch.view.astype(np.float32)
    wanted = (np.exp(target) - BLACK_OFFSET).astype(np.float32)
    hair_level = float(np.exp(hair.colour).mean()) - BLACK_OFFSET
    skin_level = float(np.exp(tone).mean()) - BLACK_OFFSET
    light = lightness(pixels)
    smooth_light = blur(light, max(patch.size) / 200)

    amount = patch.enlarged(hair.cover * np.float32(share))
    if hair_level < DARK_HAIR_SHARE * skin_level:  # Pixels that are partly skin are spared, so that no halo forms.
        darkness = (skin_level - np.maximum(light, smooth_light)) / (skin_level - hair_level)
        amount = amount * (1 - ramp(darkness, 0.95, 0.15))
    gain = np.minimum((wanted.mean() + BLACK_OFFSET) / (hair_level + BLACK_OFFSET), MAX_GAIN) ** GAIN_POWER
    strands = (light - smooth_light).clip(-MAX_STRAND_CONTRAST, MAX_STRAND_CONTRAST) * (gain > 1) * 0.5
    dyed = exposed(light + strands + BLACK_OFFSET / 3, gain)[..., None] * (wanted / wanted.mean())
    patch.view[:] = (pixels + amount[..., None] * (dyed - pixels) + 0.5).clip(0, 255)
