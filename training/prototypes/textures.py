"""Average unwrapped faces into a prototype's images. Sizes are in pixels of the atlas, and values in log levels."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.ageing.atlas import HEIGHT, WIDTH, Atlas
from edge_runtime.faces.ageing.skin import bands
from edge_runtime.faces.ageing.tones import blur, lightness, logarithm, ramp, sampled

FACES_FOR_LINES = 64  # The wrinkles come from this many of the best faces.
DETAIL_BLUR = 3.5  # What this blur takes away is a face's detail.
ALIGNING_ROUNDS = 4
MAX_SHIFT = 7  # A wrinkle is moved by at most this much to meet the average's.
MAX_BOOST = 4  # Averaged wrinkles are deepened to a real face's depth, by at most this factor.
FOREHEAD_ROWS = (80, 66)  # The forehead begins between these rows, going up.
SPREAD_SCALE = 0.25  # The spread is smooth, so it is stored this much smaller.
COORDINATES = np.mgrid[:HEIGHT, :WIDTH][::-1].transpose(1, 2, 0).astype(np.float32)  # Each pixel's own x and y.


class Textures(NamedTuple):
    """The images of a `Prototype`, and the aligned detail that guides the next age group's wrinkles."""

    look: Floats
    lines: Floats
    spread: Floats
    guide: Floats


def average_textures(atlas: Atlas, pictures: Pixels, shares: Floats, guide: Floats | None) -> Textures:
    """Average these RGBA faces, the best first, with a share for each. Wrinkles are aligned to `guide` if given."""
    logs = np.array([logarithm(picture[..., :3]) for picture in pictures])
    logs = np.array([each - atlas.tone(each) for each in logs])
    # A pixel counts where it lies well inside its photo, and is not covered by hair.
    inside = np.array([blur(cv2.erode(each[..., 3], np.ones((7, 7))).astype(np.float32), 2) for each in pictures])
    weights = inside * np.array([atlas.bare(each) for each in logs]) + 1e-3
    look = _weighted_mean(logs, (weights * shares[:, None, None])[..., None])

    lights = np.array([lightness(each) for each in logs])
    mean_light = lightness(look)
    departures = np.abs([np.dstack(bands(each - mean_light, 1)) for each in lights])
    spread = blur(_weighted_mean(departures, weights[..., None]), 4)

    details = np.array([each - blur(each, DETAIL_BLUR) for each in lights[:FACES_FOR_LINES]])
    guide = _aligned_mean(details, weights[:FACES_FOR_LINES], guide)
    lines = _deepened(guide - mean_light + blur(mean_light, DETAIL_BLUR), spread)
    return Textures(
        look=look * (blur(atlas.face, 5) > 0.01)[..., None],
        lines=lines * (atlas.face > 0),
        spread=cast(Floats, cv2.resize(spread, None, fx=SPREAD_SCALE, fy=SPREAD_SCALE)),
        guide=guide,
    )


def _aligned_mean(details: Floats, weights: Floats, guide: Floats | None) -> Floats:
    """Return the mean detail after each face's wrinkles are drawn to those of the average, which sharpens them."""
    mean = _weighted_mean(details, weights) if guide is None else guide
    for _ in range(ALIGNING_ROUNDS):
        flows = np.array([_optical_flow(mean, detail) for detail in details])
        coordinates = COORDINATES + flows - flows.mean(axis=0)  # The average itself must not drift.
        mean = _weighted_mean(np.array(list(map(sampled, details, coordinates, strict=True))), weights)
    return mean


def _deepened(wrinkles: Floats, spread: Floats) -> Floats:
    """Return the fine and the middle band of the wrinkles, each as deep as in real faces."""
    lines = np.zeros_like(wrinkles)
    for number, band in enumerate(bands(wrinkles, 1)[:2]):
        lines += band * np.clip(spread[..., number] / (blur(abs(band), 5) + 1e-4), 1, MAX_BOOST)
    # Upright lines on the forehead are stray hair, so only level ones are kept there.
    level = cv2.GaussianBlur(lines, (0, 1), 3) * 1.3
    lines += (level - lines) * ramp(COORDINATES[..., 1], *FOREHEAD_ROWS)
    return lines


def _optical_flow(guide: Floats, detail: Floats) -> Floats:
    """Return, for each pixel of the guide, the shift in x and y to the same mark in `detail`."""
    flow = cv2.calcOpticalFlowFarneback(
        _with_even_contrast(guide),
        _with_even_contrast(detail),
        np.zeros(COORDINATES.shape, np.float32),
        pyr_scale=0.5,
        levels=2,
        winsize=15,
        iterations=3,
        poly_n=5,
        poly_sigma=1.1,
        flags=0,
    )
    return blur(cast(Floats, flow).clip(-MAX_SHIFT, MAX_SHIFT), 2.5)


def _with_even_contrast(detail: Floats) -> Pixels:
    """Return the detail as bytes, in which faint wrinkles are as strong as the eyes."""
    smooth = blur(detail, 0.8)
    pixels: Pixels = (128 + 45 * smooth / (blur(abs(smooth), 6) + 0.004)).clip(0, 255).astype(np.uint8)
    return pixels


def _weighted_mean(values: Floats, weights: Floats) -> Floats:
    mean: Floats = (values * weights).sum(axis=0) / weights.sum(axis=0)
    return mean
