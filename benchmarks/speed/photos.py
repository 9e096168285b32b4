"""Time the way from a file to its faces on one thread, beside the usual pipeline of OpenCV, YuNet and MBF."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pillow_heif

from benchmarks.data.photos import camera_file
from benchmarks.peers.opencv_pipeline import OpenCvPipeline
from benchmarks.report.results import Row, Rows
from edge_runtime import Face, FaceAnalyzer
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.boxes import iou
from edge_runtime.photo.photo import Photo


class Case(NamedTuple):
    """Describes the file of one row."""

    scene: str
    megapixels: int
    suffix: str = ".jpg"


CASES = (
    Case("few", 1),
    Case("few", 12),
    Case("few", 48),
    Case("empty", 1),
    Case("empty", 12),
    Case("crowd", 1),
    Case("crowd", 12),
    Case("few", 12, ".heic"),
)
ROUNDS = 15


def measure(scenes: Mapping[str, Path], peer: OpenCvPipeline, scratch: Path) -> Rows:
    """Return a row for each of `CASES`. `scenes` gives a photo for "few", "crowd" and "empty"."""
    pillow_heif.options.DECODE_THREADS = 1
    analyzer = FaceAnalyzer()
    return [_measure_case(case, scenes[case.scene], analyzer, peer, scratch) for case in CASES]


def _measure_case(case: Case, scene: Path, analyzer: FaceAnalyzer, peer: OpenCvPipeline, scratch: Path) -> Row:
    path = camera_file(scene, case.megapixels, scratch / f"{case.scene}{case.megapixels}{case.suffix}")
    ms = interleaved({"ours": partial(analyzer.analyze, path), "peer": partial(peer.analyze, path)}, ROUNDS)

    # kinlens decodes as few pixels as will do, so the row also says how far that moves an embedding.
    faces = analyzer.analyze(path)
    fully_decoded = analyzer.analyze(Photo(path).pixels())
    cosines = [_cosine_to_same_face(face, fully_decoded) for face in faces]
    return {
        "photo": f"{case.megapixels} MP {case.suffix[1:].upper()}, {path.stat().st_size / 1e6:.1f} MB",
        "faces": len(faces),
        "kinlens, ms": round(ms["ours"]),
        "usual, ms": round(ms["peer"]),
        "times as fast": round(ms["peer"] / ms["ours"], 2),
        "least cosine to a full decode": round(min(cosines), 3) if cosines else "",
    }


def _cosine_to_same_face(face: Face, others: list[Face]) -> float:
    same = max(others, key=lambda other: float(iou(np.array(face.box), np.array(other.box))))
    return float(face.identity @ same.identity)
