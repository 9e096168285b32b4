"""Make a clip of two heads that cross, and score a tracker against their known places."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime import Face, TrackedFace
from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import warp, window
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.photo.photo import Photo

# All lengths are in pixels.
WIDTH = 640  # A webcam's frame.
HEIGHT = 480
HEAD_SIZE = 240  # The side of the square that holds a head.
HEAD_MARGIN = 1.8  # That square's side over the face's, which leaves room for the hair and the chin.
OVAL_RADII = (75, 105)  # The part of the square that is pasted into the frame.
TRAVEL = 190  # How far each head moves from the middle, to either side.
BOB = 12  # How far it moves up and down.
BOBS_PER_CYCLE = 5
SWAY_DEGREES = 10
CYCLE = 240  # After this many frames the heads have crossed twice, and the clip can loop.
NOISE_FRAMES = 7  # The sensor's noise repeats after this many frames, which is cheaper than drawing it anew.
MIN_SEPARATION = HEAD_SIZE / 2  # Nearer than this, one head hides part of the other, and tracking is not scored.
MAX_OFFSET = HEAD_SIZE / 6  # A face whose centre is this near to a head's is that head.


class TrackingScore(NamedTuple):
    """Says how well the heads were followed while they were apart."""

    switches: int  # How often a head's track changed.
    seen: float  # The share of the heads that were found, from 0 to 1.


def head_of(photo: Path, cropper: FaceCropper) -> Pixels:
    """Cut the head of the largest face in a photo, as a square of `HEAD_SIZE`."""
    picture = Photo(photo)
    face = max((face for face, _ in cropper.crop(picture)), key=lambda face: face.size)
    return warp(picture.pixels(), window(face.centre, face.size * HEAD_MARGIN, 0, HEAD_SIZE), HEAD_SIZE)


def head_centres(number: int) -> Floats:
    """Return x and y of each head's centre in the frame of this number, 2 x 2."""
    phase = 2 * np.pi * number / CYCLE
    offset = np.array([TRAVEL * np.cos(phase), BOB * np.sin(BOBS_PER_CYCLE * phase)])
    middle = np.array([WIDTH, HEIGHT]) / 2
    return np.array([middle - offset, middle + offset])


def crossing(heads: Sequence[Pixels], count: int = CYCLE) -> Iterator[Pixels]:
    """Yield `count` frames in which the second head passes in front of the first.

    The heads sway and come nearer, under a light that wavers and a sensor's noise.
    """
    rng = np.random.default_rng(0)
    blotches = rng.integers(70, 180, (12, 16, 3), np.uint8)
    wall = cv2.resize(blotches, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    noises = rng.integers(0, 10, (NOISE_FRAMES, HEIGHT, WIDTH, 3), np.uint8)
    oval = _soft_oval()
    for number in range(count):
        frame = wall
        for place, (head, centre) in enumerate(zip(heads, head_centres(number), strict=True)):
            sways_per_cycle = 3 + place  # The two heads do not move in step.
            sway = np.sin(2 * np.pi * number / CYCLE * sways_per_cycle)
            scale = 0.9 + 0.08 * sway
            matrix = cv2.getRotationMatrix2D((HEAD_SIZE / 2, HEAD_SIZE / 2), SWAY_DEGREES * sway, scale)
            matrix[:, 2] += centre - HEAD_SIZE / 2
            pixels = cv2.warpAffine(head, matrix, (WIDTH, HEIGHT))
            alpha = cv2.warpAffine(oval, matrix, (WIDTH, HEIGHT))
            frame = cv2.blendLinear(pixels, frame, alpha, 1 - alpha)
        light = 0.92 + 0.05 * np.sin(number / 9)
        yield np.asarray(cv2.addWeighted(frame, light, noises[number % NOISE_FRAMES], 1, 0), np.uint8)


def switches(frames: Iterable[Sequence[TrackedFace]]) -> TrackingScore:
    """Count the identity switches, and the heads that were seen, given the faces in each frame of `crossing`."""
    tracks: dict[int, list[int]] = defaultdict(list)
    visible = 0
    for number, faces in enumerate(frames):
        centres = head_centres(number)
        if np.ptp(centres[:, 0]) > MIN_SEPARATION:
            visible += len(centres)
            for head, centre in enumerate(centres):
                tracks[head] += [face.track for face in faces if _distance(face, centre) < MAX_OFFSET]
    changes = sum(before != after for ids in tracks.values() for before, after in pairwise(ids))
    return TrackingScore(changes, seen=sum(map(len, tracks.values())) / visible)


def _soft_oval() -> Floats:
    """Return the opacity of a head's square, from 0 to 1."""
    alpha = np.zeros((HEAD_SIZE, HEAD_SIZE), np.float32)
    cv2.ellipse(alpha, (HEAD_SIZE // 2, HEAD_SIZE // 2), OVAL_RADII, 0, 0, 360, color=1, thickness=cv2.FILLED)
    return np.asarray(cv2.blur(alpha, (7, 7)), np.float32)


def _distance(face: Face, centre: Floats) -> float:
    return float(np.linalg.norm(np.reshape(face.box, (2, 2)).mean(axis=0) - centre))
