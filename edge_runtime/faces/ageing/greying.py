"""Turn hair grey, or back."""

import numpy as np

from edge_runtime.arrays import Floats
from edge_runtime.faces.ageing.atlas import DARK, blur, exposed, lightness, ramp
from edge_runtime.faces.ageing.hair import Hair

GREYING = (35, 50, 65, 85), (0, 0.25, 0.65, 0.85)  # ages, and how grey hair usually is
GREY, BROWN = np.log([156, 152, 149], dtype=np.float32), np.log([92, 74, 62], dtype=np.float32)
USUAL_SKIN = np.log(165)  # the lightness under which they look so
MOST_GAIN = 2.4  # black hair that is lit up further looks like fog


def greying(before: float, after: float) -> float:
    """The share of the way to grey hair between two ages, or back from it if negative."""
    start, end = np.interp((before, after), *GREYING)
    return float((end - start) / (1 - start if end >= start else start))


def recolour(hair: Hair, share: float, tone: Floats) -> None:
    """In place, under the light that the skin's `tone` shows."""
    exposure = np.clip(tone.mean() - USUAL_SKIN, -0.6, 0.1) * 0.7
    if share > 0:
        target = np.maximum(GREY + exposure, hair.colour.mean())
    else:
        colourless = ramp(np.ptp(hair.colour) - np.ptp(tone) / 2, 0.25, 0.05)
        share *= -float(colourless * ramp(hair.colour.mean() - tone.mean(), -0.9, -0.4))
        target = np.minimum(BROWN + exposure, hair.colour)
    if np.ptp(tone) < 0.03:  # a photo in black and white
        target = np.full(3, target.mean())
    target += (tone - tone.mean()) * ramp(np.ptp(tone), 0.6, 1.3) * 0.6  # under coloured light
    _dye(hair, share, target, tone)


def _dye(hair: Hair, share: float, target: Floats, tone: Floats) -> None:
    """Where dark hair meets skin, a pixel's lightness tells how much of it is hair, so that no halo forms."""
    patch = hair.patch
    pixels, wanted = patch.view.astype(np.float32), (np.exp(target) - DARK).astype(np.float32)
    light, usual, skin = lightness(pixels), *(float(np.exp(each).mean()) - DARK for each in (hair.colour, tone))
    soft = blur(light, max(patch.size) / 200)
    mixed = ramp((skin - np.maximum(light, soft)) / (skin - usual), 0.95, 0.15) if usual < 0.3 * skin else 0
    amount = patch.enlarged(hair.cover * np.float32(share)) * (1 - mixed)
    gain = np.minimum((wanted.mean() + DARK) / (usual + DARK), MOST_GAIN) ** 1.3
    strands = (light - soft).clip(-10, 10) * (gain > 1) * 0.5
    dyed = exposed(light + strands + DARK / 3, gain)[..., None] * (wanted / wanted.mean())
    patch.view[:] = (pixels + amount[..., None] * (dyed - pixels) + 0.5).clip(0, 255)
