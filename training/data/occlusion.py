"""Draw a mask or glasses on an aligned face. Places and sizes are in pixels of the 112 x 112 crop."""

from typing import cast

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Indices, Pixels
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE

EYES = TEMPLATE[:2]
MIDDLE = CROP_SIZE / 2
# These are surgical blue, white, black and navy, as RGB. The other masks are of any colour.
MASK_COLOURS = ((160, 200, 225), (232, 232, 232), (28, 28, 30), (30, 40, 75))
SUBPIXEL_BITS = 3  # OpenCV takes fractions of a pixel as whole numbers with this many extra bits.


def wear_mask(face: Pixels, rng: np.random.Generator, masked_face: Pixels | None = None) -> Pixels:
    """Cover the nose, the mouth and the chin: with that part of a `masked_face`, or with drawn cloth."""
    bridge = np.array([MIDDLE + rng.normal(0, 2), rng.uniform(57, 69)])
    half_width = rng.uniform(35, 44)
    cheek = bridge[1] + rng.uniform(2, 11)
    chin = rng.uniform(110, 122)
    # The right half of the outline runs from the bridge of the nose, by the cheek and the jaw, to the chin.
    right = np.array([(5, bridge[1]), (18, (bridge[1] + 2 * cheek) / 3), (half_width, cheek)])
    right = np.vstack([right, (half_width - 2, 92), (half_width - 12, chin - 12), (10, chin)])
    outline = np.vstack([right, right[::-1] * (-1, 1)])
    outline += rng.normal((bridge[0], 0), 1.2, outline.shape)

    cover = _canvas()
    cv2.fillPoly(cover, [_fixed_point(outline)], 255, cv2.LINE_AA, SUBPIXEL_BITS)
    for corner, ear in ((outline[2], MIDDLE + 48), (outline[-3], MIDDLE - 48)):
        _draw_line(cover, np.array([corner, (ear, rng.uniform(50, 62))]), thickness=1)
    return _overlay(face, _cloth(rng) if masked_face is None else masked_face, cover)


def wear_glasses(face: Pixels, rng: np.random.Generator, tinted: bool) -> Pixels:
    """Put on glasses, whose lenses are round or square, and dark if `tinted`."""
    half_width = rng.uniform(14, 18.5)
    half_height = half_width * rng.uniform(0.65, 1)
    angles = np.linspace(0, 2 * np.pi, 28, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    lens = np.sign(circle) * np.abs(circle) ** rng.uniform(0.5, 1) * (half_width, half_height)
    lens[:, 1] += rng.uniform(0, 0.25) * lens[:, 0] * (lens[:, 1] > 0)  # An aviator's lens droops outwards.
    centres = EYES + rng.normal((0, 2), (1.5, 1.5)) + np.array([(-1, 0), (1, 0)]) * rng.uniform(0.5, 3)

    lenses, frame = _canvas(), _canvas()
    thickness = int(rng.integers(1, 4 if tinted else 3))
    for centre, side in zip(centres, (-1, 1), strict=True):
        rim = centre + lens * (side, 1)
        cv2.fillPoly(lenses, [_fixed_point(rim)], 255, cv2.LINE_AA, SUBPIXEL_BITS)
        _draw_line(frame, np.vstack([rim, rim[0]]), thickness)
        hinge = centre + np.array([side * half_width, -half_height / 2])
        _draw_line(frame, np.array([hinge, (MIDDLE + side * 45, hinge[1] + rng.uniform(-2, 5))]), thickness)
    _draw_line(frame, centres + np.array([(half_width - 1, -4), (1 - half_width, -4)]), thickness)

    if tinted:
        glass = rng.uniform(5, 45) * np.exp(rng.normal(0, 0.25, 3)) * _mottle(rng, 14, rng.uniform(0, 0.9))
        face = _overlay(face, glass.clip(0, 255).astype(np.uint8), lenses, opacity=min(rng.uniform(0.65, 1.25), 1))
    frame_colour = rng.uniform(5, 45) if rng.random() < 0.65 else rng.uniform(60, 220) * rng.uniform(0.7, 1.1, 3)
    return _overlay(face, np.full(face.shape, frame_colour).astype(np.uint8), frame)


def _cloth(rng: np.random.Generator) -> Pixels:
    """Return a square of cloth that is shaded, pleated and sometimes patterned."""
    colour = MASK_COLOURS[rng.integers(len(MASK_COLOURS))] if rng.random() < 0.75 else rng.uniform(20, 235, 3)
    rows, columns = np.mgrid[:CROP_SIZE, :CROP_SIZE, :1][:2]
    bulge = ((columns - MIDDLE) / MIDDLE) ** 2
    pleats = 1 + rng.uniform(0, 0.08) * np.sin((rows + rng.normal(0, 12) * bulge) / rng.uniform(1, 3))
    pattern = _mottle(rng, int(rng.integers(12, 40)), 0.6) if rng.random() < 0.15 else 1
    light = (1 - rng.uniform(0, 0.6) * bulge) * _mottle(rng, 5, 0.12)
    cloth: Pixels = (colour * pleats * pattern * light).clip(0, 255).astype(np.uint8)
    return cloth


def _mottle(rng: np.random.Generator, cells: int, contrast: float) -> Floats:
    """Return smooth random factors around 1, 112 x 112 x 1, that vary over this many cells a side."""
    coarse = np.exp(rng.normal(0, contrast, (cells, cells)))
    return cast(Floats, cv2.resize(coarse, (CROP_SIZE, CROP_SIZE))[..., None])


def _canvas() -> Pixels:
    return np.zeros((CROP_SIZE, CROP_SIZE), np.uint8)


def _fixed_point(points: Floats) -> Indices:
    return np.rint(np.ldexp(points, SUBPIXEL_BITS)).astype(np.int32)


def _draw_line(canvas: Pixels, points: Floats, thickness: int) -> None:
    cv2.polylines(canvas, [_fixed_point(points)], False, 255, thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def _overlay(face: Pixels, material: Pixels, cover: Pixels, opacity: float = 1) -> Pixels:
    share = cv2.GaussianBlur(cover, (3, 3), 0.6) * np.float32(opacity / 255)
    return cast(Pixels, cv2.blendLinear(material, face, share, 1 - share))
