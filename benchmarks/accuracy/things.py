"""Measure how often a pet or a thing is taken for a person, and what real faces pay for preventing that."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy.detection import MATCH_IOU
from benchmarks.data import testsets
from benchmarks.peers.contestants import Contestants
from benchmarks.report.results import Row, Rows
from edge_runtime import Face, FaceAnalyzer
from edge_runtime.faces.boxes import iou
from edge_runtime.faces.humans import human_faces
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from training.data.datasets import things_split, utkface_split
from training.data.scenes import wider_boxes

THINGS = {"dogs": "dogs", "cats": "cats", "teddy bears": "PhotoArt50", "rooms and houses": "Houses"}  # By folder.
OLDEST_BABY = 2
MIN_WIDER_SIZE = 0.02  # As a share of the long side. The detector is not meant for smaller faces.


def measure_things(root: Path, contestants: Contestants) -> Rows:
    """Return, for each kind of thing, the share of its test photos in which a person is seen."""
    _, samples = things_split(root)
    rows = []
    for kind, folder in THINGS.items():
        paths = [sample.path for sample in samples if folder in sample.path.relative_to(root).parts]
        row: Row = {"photos of": f"{kind} ({len(paths)})"}
        for title, spec in contestants.ours.items():
            by_photo = _described_detections(spec, paths)
            row.setdefault("the detector alone", _percent([bool(faces) for faces in by_photo]))
            row[title] = _percent([bool(human_faces(faces)) for faces in by_photo])
        rows.append(row)
    return rows


def measure_lost_faces(root: Path, contestants: Contestants) -> Rows:
    """Return, for each hard kind of face, the share of those detected that the face network then turns away."""
    _, utkface = utkface_split(root)
    portraits = {
        "babies: UTKFace": [sample for sample in utkface if (sample.age or 0) <= OLDEST_BABY],
        "old prints: FG-NET": testsets.fgnet(root),
        "masks: ROF": testsets.rof(root, "masked"),
        "sunglasses: ROF": testsets.rof(root, "sunglasses"),
    }
    rows: Rows = []
    for kind, samples in portraits.items():
        row: Row = {"faces": kind}
        for title, faces in contestants.describe(testsets.paths_of(samples), peer=False).items():
            row[title] = _percent([not face.is_human for face in faces if face])
        rows.append(row)
    crowds: Row = {"faces": "crowds, in any pose: WIDER"}
    crowds |= {title: _lost_in_wider(root, spec) for title, spec in contestants.ours.items()}
    return [*rows, crowds]


def _described_detections(spec: ModelSpec, paths: Sequence[Path]) -> list[list[Face]]:
    """Return every detection of each photo as the network describes it, human or not."""

    def describe(analyzer: FaceAnalyzer, path: Path) -> list[Face]:
        return [analyzer.describe(crop, found) for found, crop in analyzer.cropper.crop(Photo(path))]

    return list(map_on_threads(describe, paths, partial(FaceAnalyzer, model=spec.path)))


def _lost_in_wider(root: Path, spec: ModelSpec) -> float:
    """Count only the detections that lie on a labelled face, since to turn the others away is right."""
    photos = wider_boxes(root, "val")
    lost = []
    for (path, labels), faces in zip(photos.items(), _described_detections(spec, list(photos)), strict=True):
        kept = {face.box for face in human_faces(faces)}
        min_size = MIN_WIDER_SIZE * max(Photo(path).size)
        for face in faces:
            box = np.array(face.box)
            if max(box[2:] - box[:2]) >= min_size and iou(box, labels[:, :4]).max() >= MATCH_IOU:
                lost.append(face.box not in kept)
    return _percent(lost)


def _percent(outcomes: Sequence[bool]) -> float:
    return round(100 * float(np.mean(outcomes)), 1)
