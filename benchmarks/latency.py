"""The time of each stage on one thread, beside Savchenko's network."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.results import Rows
from benchmarks.savchenko import SIZE, Savchenko
from benchmarks.timing import interleaved
from edge_runtime import FaceAnalyzer
from edge_runtime.faces.align import align
from edge_runtime.faces.finding import FaceCutter, make_finder
from edge_runtime.inference.manifest import ModelSpec, NamedModel
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture

PORTRAIT = Path(__file__).parent.parent / "examples/album/obama-portrait.jpg"
PEER = "Savchenko's network, float"


def measure(savchenko: Path) -> Rows:
    analyzer, cutter, pixels = FaceAnalyzer(), FaceCutter(), Photo(PORTRAIT).pixels()
    ((face, crop),) = cutter.cut(Picture(pixels))
    networks = interleaved(
        {
            PEER: partial(Savchenko(savchenko).model, np.zeros((SIZE, SIZE, 3), np.float32)),
            **{f"{tier} network": partial(NamedModel(ModelSpec.load(tier)), crop) for tier in ("default", "fast")},
            "`describe`: the network, ages and quality": partial(analyzer.describe, crop),
        },
        rounds=200,
    )
    stages = interleaved(
        {
            "decode a 512 x 640 JPEG": lambda: Photo(PORTRAIT).pixels(),
            **{
                f"detect: {name}": partial(make_finder(name).find, Picture(pixels))
                for name in ("group", "full", "short")
            },
            "landmarks": partial(cutter.mesh.refine, pixels, face),
            "align": partial(align, pixels, face.keypoints),
            "`analyze`: file to face": partial(analyzer.analyze, PORTRAIT),
        },
        rounds=60,
    )
    shares = {name: {"times as fast as Savchenko's": round(networks[PEER] / ms, 1)} for name, ms in networks.items()}
    return [{"stage": name, "ms": round(ms, 2), **shares.get(name, {})} for name, ms in (networks | stages).items()]


def by_model(rows: Rows) -> dict[str, float]:
    """The networks' milliseconds, by the names that the accuracy table has."""
    times = {row["stage"]: float(str(row["ms"])) for row in rows}
    return {"default": times["default network"], "fast": times["fast network"], "Savchenko": times[PEER]}
