"""Follow a face by template matching on small thumbnails, which costs far less than any network."""

import cv2
import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.faces.align import warp, window
from edge_runtime.faces.detectors.interface import Detection

THUMBNAIL_SIZE = 32  # The side of a thumbnail, in its own pixels.
SEARCH_RADIUS = 8  # How far it is looked for in the next frame, in the same pixels.
JITTER = 2  # How far a detector's boxes of one face differ, in the same pixels.
MIN_FOLLOW_CORRELATION = 0.85  # Below this, the face is left to the detector.


def thumbnail(pixels: Pixels, face: Detection, margin: int = 0) -> Pixels:
    """Cut a square of the green channel around a face, of `THUMBNAIL_SIZE` pixels and a `margin` on each side."""
    size = THUMBNAIL_SIZE + 2 * margin
    return warp(pixels, window(face.centre, face.size * size / THUMBNAIL_SIZE, 0, size), size)[..., 1]


def correlation(one: Pixels, other: Pixels) -> float:
    """Return the normalised cross-correlation of two thumbnails, from -1 to 1, allowing for jitter."""
    return float(cv2.matchTemplate(one, other[JITTER:-JITTER, JITTER:-JITTER], cv2.TM_CCOEFF_NORMED).max())


def follow(pixels: Pixels, face: Detection, template: Pixels) -> Detection | None:
    """Move a face to where its thumbnail `template` is in a new frame. Return None if that is not near."""
    correlations = cv2.matchTemplate(thumbnail(pixels, face, SEARCH_RADIUS), template, cv2.TM_CCOEFF_NORMED)
    _, best, _, corner = cv2.minMaxLoc(correlations)
    shift = np.subtract(corner, SEARCH_RADIUS)
    if best < MIN_FOLLOW_CORRELATION or abs(shift).max() == SEARCH_RADIUS:  # At the rim, it may have gone further.
        return None
    return face.moved(1, shift * face.size / THUMBNAIL_SIZE)
