"""Measure the detectors' recall and false faces on the WIDER FACE validation photos."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.peers.yunet import YuNet
from benchmarks.report.results import Row, Rows
from edge_runtime.arrays import Floats, Mask, Pixels
from edge_runtime.faces.align import roll
from edge_runtime.faces.boxes import iou
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.detectors.registry import DETECTORS, make_detector
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from training.data.scenes import wider_boxes

MIN_SIZES = (8, 5, 3, 2)  # Recall is given for the faces from each of these sizes, in % of the photo's long side.
MATCH_IOU = 0.3  # It is loose, because the detectors draw their boxes differently.
QUARTER_TURNS = (1, 2, 3)  # Clockwise.
MIN_TURNED_SIZE = 0.03  # As a share of the long side. Smaller faces come and go even in an upright photo.
MAX_ROLL_ERROR = np.radians(20)  # A face that is aligned worse than this counts as lost.

Detect = Callable[[Pixels], Floats]  # It returns x1, y1, x2, y2 of each face, n x 4.


class PhotoScore(NamedTuple):
    """Says how a detector did on one photo."""

    found: Mask  # For each valid face.
    sizes: Floats  # The size of each, in % of the photo's long side.
    false_faces: int


def measure(root: Path, yunet: Path) -> Rows:
    """Return a row for YuNet and for each detector of ours."""
    loaders = {"YuNet at 640": partial(_load_yunet, yunet)} | {name: partial(_load_ours, name) for name in DETECTORS}
    photos = wider_boxes(root, "val")
    rows = []
    for name, load in loaders.items():
        scores = list(map_on_threads(lambda detect, path: _score_photo(detect, path, photos[path]), photos, load))
        found = np.concatenate([score.found for score in scores])
        sizes = np.concatenate([score.sizes for score in scores])
        row: Row = {"detector": name}
        for min_size in MIN_SIZES:
            row[f"≥{min_size}%"] = round(100 * float(found[sizes >= min_size].mean()), 1)
        row["false faces a photo"] = round(float(np.mean([score.false_faces for score in scores])), 3)
        rows.append(row)
    return rows


def measure_turned(root: Path) -> Rows:
    """Return the share of faces that are still found when every other photo is turned, with no orientation tag."""
    paths = list(wider_boxes(root, "val"))[::2]
    kept = np.concatenate(list(map_on_threads(_kept_when_turned, paths, FaceCropper)))
    return [
        {"turned by": f"{90 * turns}°", "faces kept, %": round(100 * share, 1)}
        for turns, share in zip(QUARTER_TURNS, kept.mean(axis=0), strict=True)
    ]


def _load_yunet(file: Path) -> Detect:
    detector = YuNet(file)
    return lambda pixels: detector.detect(np.ascontiguousarray(pixels[..., ::-1])).boxes


def _load_ours(name: str) -> Detect:
    detector = make_detector(name)
    return lambda pixels: np.reshape([face.box for face in detector.detect(Picture(pixels))], (-1, 4))


def _score_photo(detect: Detect, path: Path, labels: Floats) -> PhotoScore:
    """Match each detection with the true box that it overlaps most, of those that are still free.

    `labels` is n x 5, as `wider_boxes` gives it. To find a face that is marked invalid is neither right nor wrong.
    """
    pixels = Photo(path).pixels()
    true_boxes = labels[:, :4]
    valid = labels[:, 4] == 0
    found = np.full(len(true_boxes), False)
    false_faces = 0
    for box in detect(pixels):
        overlaps = np.where(found, 0, iou(box, true_boxes))
        if overlaps.max() >= MATCH_IOU:
            found[overlaps.argmax()] = True
        else:
            false_faces += 1
    sizes = 100 * (true_boxes[:, 2:] - true_boxes[:, :2]).max(axis=1) / max(pixels.shape)
    return PhotoScore(found[valid], sizes[valid], false_faces)


def _kept_when_turned(cropper: FaceCropper, path: Path) -> Mask:
    """Tell whether each upright face is found again, in its place and rightly aligned. The result is faces x turns."""
    pixels = Photo(path).pixels()
    upright = [face for face, _ in cropper.crop(Picture(pixels)) if face.size >= MIN_TURNED_SIZE * max(pixels.shape)]
    kept = np.full((len(upright), len(QUARTER_TURNS)), False)
    if not upright:
        return kept
    for column, turns in enumerate(QUARTER_TURNS):
        turned = np.ascontiguousarray(np.rot90(pixels, -turns))
        for found, _ in cropper.crop(Picture(turned)):
            turned_back = _offset_from_middle(found, turned) / 1j**turns
            for row, face in enumerate(upright):
                in_place = abs(turned_back - _offset_from_middle(face, pixels)) < face.size / 2
                roll_error = roll(found.keypoints) - roll(face.keypoints) - turns * np.pi / 2
                if in_place and np.cos(roll_error) > np.cos(MAX_ROLL_ERROR):
                    kept[row, column] = True
    return kept


def _offset_from_middle(face: Detection, pixels: Pixels) -> complex:
    """Return it as x + iy, in which a quarter turn of the photo is a multiplication by i."""
    height, width = pixels.shape[:2]
    return complex(face.centre[0] - width / 2, face.centre[1] - height / 2)
