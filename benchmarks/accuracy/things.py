"""Measure how often a pet or a thing is taken for a person, and what real faces pay for preventing that."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy.detection import MATCH_IOU
from benchmarks.data import testsets
from benchmarks.peers.contestants import Contestants
from benchmarks.report.results import Row, Rows
from edge_runtime import FaceAnalyzer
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
            verdicts = _verdicts(spec, paths)
            row.setdefault("the detector alone", _percent([len(each) > 0 for each in verdicts]))
            row[title] = _percent([any(each) for each in verdicts])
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


def _verdicts(spec: ModelSpec, paths: Sequence[Path]) -> list[list[bool]]:
    """Return, for each detection in each photo, whether the network takes it for a human face."""

    def judge(analyzer: FaceAnalyzer, path: Path) -> list[bool]:
        return [analyzer.describe(crop, found).is_human for found, crop in analyzer.cropper.crop(Photo(path))]

    return list(map_on_threads(judge, paths, partial(FaceAnalyzer, model=spec.path)))


def _lost_in_wider(root: Path, spec: ModelSpec) -> float:
    """Count only the detections that lie on a labelled face, since to turn the others away is right."""
    photos = wider_boxes(root, "val")

    def lost(analyzer: FaceAnalyzer, path: Path) -> list[bool]:
        photo = Photo(path)
        crops = analyzer.cropper.crop(photo)
        kept = {face.box for face in human_faces([analyzer.describe(crop, found) for found, crop in crops])}
        return [
            tuple(found.box.tolist()) not in kept
            for found, _ in crops
            if found.size >= MIN_WIDER_SIZE * max(photo.size) and iou(found.box, photos[path][:, :4]).max() >= MATCH_IOU
        ]

    by_photo = map_on_threads(lost, photos, partial(FaceAnalyzer, model=spec.path))
    return _percent([is_lost for each in by_photo for is_lost in each])


def _percent(outcomes: Sequence[bool]) -> float:
    return round(100 * float(np.mean(outcomes)), 1)
