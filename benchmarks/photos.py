"""From a file to its faces on one thread, beside the usual pipeline."""

from functools import partial
from pathlib import Path

import numpy as np
import pillow_heif

from benchmarks.results import Rows
from benchmarks.usual import UsualPipeline
from edge_runtime import Face, FaceAnalyzer
from edge_runtime.device.samples import camera_picture
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.boxes import iou
from edge_runtime.photo.photo import Photo

CASES = [
    *(("few", megapixels, ".jpg") for megapixels in (1, 12, 48)),
    *((scene, megapixels, ".jpg") for scene in ("empty", "crowd") for megapixels in (1, 12)),
    ("few", 12, ".heic"),
]


def measure(scenes: dict[str, Path], peer: UsualPipeline, scratch: Path) -> Rows:
    pillow_heif.options.DECODE_THREADS = 1
    analyzer, rows = FaceAnalyzer(), list[dict[str, object]]()
    for scene, megapixels, suffix in CASES:
        path = camera_file(scenes[scene], megapixels, scratch / f"{scene}{megapixels}{suffix}")
        ms = interleaved({"ours": partial(analyzer.analyze, path), "peer": partial(peer.analyze, path)}, rounds=15)
        faces, whole = analyzer.analyze(path), analyzer.analyze(Photo(path).pixels())
        rows.append(
            {
                "photo": f"{megapixels} MP {suffix[1:].upper()}, {path.stat().st_size / 1e6:.1f} MB",
                "faces": len(faces),
                "kinlens, ms": round(ms["ours"]),
                "usual, ms": round(ms["peer"]),
                "times as fast": round(ms["peer"] / ms["ours"], 2),
                "least cosine to a full decode": round(min(_cosine(face, whole) for face in faces), 3) if faces else "",
            }
        )
    return rows


def camera_file(source: Path, megapixels: float, target: Path) -> Path:
    image = camera_picture(source, megapixels)
    if target.suffix == ".heic":
        pillow_heif.from_pillow(image).save(target, quality=45, enc_params={"preset": "ultrafast"})
    else:
        image.save(target, quality=92)
    return target


def _cosine(face: Face, others: list[Face]) -> float:
    twin = max(others, key=lambda other: float(iou(np.array(face.box), np.array(other.box))))
    return float(face.identity @ twin.identity)
