"""Recall and false faces on the WIDER FACE validation photos."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.results import Rows
from benchmarks.usual import YuNet
from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import roll
from edge_runtime.faces.boxes import iou
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.interface import Detector
from edge_runtime.faces.detectors.registry import make_detector
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from training.data.scenes import wider_boxes

BANDS = (8, 5, 3, 2)  # least size of a face, in % of the photo's long side
MATCH_IOU = 0.3  # loose, because the detectors draw their boxes differently
Detect = Callable[[Pixels], Floats]


def measure(root: Path, yunet: Path) -> Rows:
    def peer() -> Detect:
        detector = YuNet(yunet)
        return lambda pixels: detector.detect(np.ascontiguousarray(pixels[..., ::-1]))[0]

    def ours(name: str) -> Detect:
        return partial(_boxes, make_detector(name))

    makers: dict[str, Callable[[], Detect]] = {"YuNet at 640": peer}
    makers |= {name: partial(ours, name) for name in ("group", "full", "short")}
    photos, rows = wider_boxes(root, "val").items(), []
    for name, make in makers.items():
        hits, sizes, false = map(np.concatenate, zip(*map_on_threads(_score, photos, make), strict=True))
        recalls = {f"≥{band}%": round(100 * float(hits[sizes >= band].mean()), 1) for band in BANDS}
        rows.append({"detector": name, **recalls, "false faces a photo": round(float(false.mean()), 3)})
    return rows


def measure_turned(root: Path) -> Rows:
    kept = np.concatenate(list(map_on_threads(_kept_when_turned, list(wider_boxes(root, "val"))[::2], FaceCropper)))
    shares = 100 * kept.mean(axis=0)
    return [{"turned by": f"{90 * turn}°", "faces kept, %": round(shares[turn - 1], 1)} for turn in (1, 2, 3)]


def _boxes(detector: Detector, pixels: Pixels) -> Floats:
    return np.reshape([face.box for face in detector.detect(Picture(pixels))], (-1, 4))


def _score(detect: Detect, photo: tuple[Path, Floats]) -> tuple[Floats, Floats, list[int]]:
    """Whether each valid face was found, its size, and the count of false faces."""
    pixels, (true, invalid) = Photo(photo[0]).pixels(), np.hsplit(photo[1], [4])
    hits, false = np.zeros(len(true)), 0
    for box in detect(pixels):
        overlaps = iou(box, true) * (1 - hits)
        if overlaps.max() >= MATCH_IOU:
            hits[overlaps.argmax()] = 1
        else:
            false += 1
    valid, sizes = invalid[:, 0] == 0, 100 * (true[:, 2:] - true[:, :2]).max(axis=1) / max(pixels.shape)
    return hits[valid], sizes[valid], [false]


def _kept_when_turned(cropper: FaceCropper, path: Path) -> Floats:
    """For each face found upright, and each quarter turn: is it found in its place, and aligned within 20°?"""
    pixels = Photo(path).pixels()
    upright = [face for face, _ in cropper.crop(Picture(pixels)) if face.size >= 0.03 * max(pixels.shape)]
    kept = np.zeros((len(upright), 3))
    for turn in (1, 2, 3) if upright else ():
        turned = np.ascontiguousarray(np.rot90(pixels, -turn))
        for found, _ in cropper.crop(Picture(turned)):
            place = (found.centre - np.divide(turned.shape[1::-1], 2)) @ [1, 1j] / 1j**turn
            for number, face in enumerate(upright):
                near = abs(place - (face.centre - np.divide(pixels.shape[1::-1], 2)) @ [1, 1j]) < face.size / 2
                twist = roll(found.keypoints) - roll(face.keypoints) - turn * np.pi / 2
                kept[number, turn - 1] += near and np.cos(twist) > np.cos(np.radians(20))
    return kept.clip(0, 1)
