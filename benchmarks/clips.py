"""A made-up camera: two heads that cross, whose true places are known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from edge_runtime import Face, TrackedFace
from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import warp, window
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.photo.photo import Photo

ALBUM = Path(__file__).parent.parent / "examples/album"
WIDTH, HEIGHT, HEAD, CYCLE = 640, 480, 240, 240  # in a cycle of frames they cross twice
OVAL = cv2.blur(cv2.ellipse(np.zeros((HEAD, HEAD), np.float32), (120, 120), (75, 105), 0, 0, 360, 1, -1), (7, 7))


def head_of(photo: Path, cropper: FaceCropper) -> Pixels:
    picture = Photo(photo)
    face = max((face for face, _ in cropper.crop(picture)), key=lambda face: face.size)
    return warp(picture.pixels(), window(face.centre, face.size * 1.8, 0, HEAD), HEAD)


def places(number: int) -> Floats:
    """The centre of each head in this frame. The second passes in front."""
    phase = 2 * np.pi * number / CYCLE
    return np.array(
        [[WIDTH / 2 + side * 190 * np.cos(phase), HEIGHT / 2 + side * 12 * np.sin(5 * phase)] for side in (-1, 1)]
    )


def crossing(heads: Sequence[Pixels], count: int = CYCLE) -> Iterator[Pixels]:
    """The heads sway and come nearer, under a light that wavers and a sensor's noise."""
    rng = np.random.default_rng(0)
    wall = cv2.resize(rng.integers(70, 180, (12, 16, 3), np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    noises = rng.integers(0, 10, (7, HEIGHT, WIDTH, 3), np.uint8)
    for number in range(count):
        frame = wall
        for place, (head, centre) in enumerate(zip(heads, places(number), strict=True)):
            sway = np.sin(2 * np.pi * number / CYCLE * (3 + place))
            matrix = cv2.getRotationMatrix2D((HEAD / 2, HEAD / 2), 10 * sway, 0.9 + 0.08 * sway)
            matrix[:, 2] += centre - HEAD / 2
            pixels, cover = (cv2.warpAffine(each, matrix, (WIDTH, HEIGHT)) for each in (head, OVAL))
            frame = cv2.blendLinear(pixels, frame, cover, 1 - cover)
        yield np.asarray(cv2.addWeighted(frame, 0.92 + 0.05 * np.sin(number / 9), noises[number % 7], 1, 0), np.uint8)


def switches(frames: Iterable[Sequence[TrackedFace]]) -> tuple[int, float]:
    """How often a head's track changes, and the share of the heads that are seen; both while they are apart."""
    tracks, chances = defaultdict[int, list[int]](list), 0
    for number, faces in enumerate(frames):
        centres = places(number)
        if np.ptp(centres[:, 0]) > HEAD / 2:
            chances += len(centres)
            for head, centre in enumerate(centres):
                tracks[head] += [face.track for face in faces if _distance(face, centre) < HEAD / 6]
    changes = sum(before != after for each in tracks.values() for before, after in pairwise(each))
    return changes, sum(map(len, tracks.values())) / chances


def _distance(face: Face, centre: Floats) -> float:
    return float(np.linalg.norm(np.reshape(face.box, (2, 2)).mean(axis=0) - centre))
