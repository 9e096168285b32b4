"""Compare two ways to make the first teacher faster, before distillation: pruning it, and showing it fewer pixels."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import tf_keras as keras

from benchmarks.report.results import Rows
from benchmarks.speed.networks import job
from edge_runtime.arrays import Floats, unit
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.align import CROP_SIZE
from export.convert import int8_file
from training.data.augment import Augmenter
from training.data.crops import load_corpus
from training.data.pairs import same_person_pairs
from training.engine.predict import predict
from training.network.prune import prune
from training.network.reshape import with_view
from training.network.trunk import read_onnx, wire, with_relu
from training.recipe import Run


class Shape(NamedTuple):
    """Describes one cut-down trunk, in the terms of a recipe."""

    crop: int  # The pixels in the middle of the face that it looks at.
    size: int  # What it shrinks those to.
    cost: float  # The share of its running time that it is then pruned to.


SHAPES = (
    # The teacher comes first, because the others are compared with it.
    Shape(112, 112, 1),
    # These three are about equally fast.
    Shape(112, 112, 0.62),
    Shape(96, 96, 0.85),
    Shape(112, 96, 0.82),
    # These three are about twice as fast again.
    Shape(112, 112, 0.28),
    Shape(96, 96, 0.4),
    Shape(96, 80, 0.58),
)
PRUNING_FACES = 192  # Pruning judges the channels on this many.
CALIBRATION_FACES = 4  # The int8 file is only timed, so a few will do.
HELD_OUT_FACES = 600
ROUNDS = 60


def measure(run: Run, savchenko: Path) -> Rows:
    """Return a row for each of `SHAPES`, with its speed as int8 and the quality of its float embeddings."""
    corpus = load_corpus(run)
    teacher = read_onnx(run.teachers[0])
    pruning_faces = Augmenter(corpus.train).unlabelled(np.random.default_rng(0), PRUNING_FACES)
    crops = [crop for crop in corpus.held_out if crop.sample.person][:HELD_OUT_FACES]
    pairs = same_person_pairs([crop.sample for crop in crops])
    peer = job(savchenko)
    file = run.folder / "shape.tflite"

    rows: Rows = []
    teacher_embeddings: Floats | None = None
    for shape in SHAPES:
        tensors = wire(prune(with_view(teacher, shape.crop, shape.size), pruning_faces, shape.cost, seed=0))
        network = keras.Model(tensors["face"], {"embedding": tensors["embedding"]})
        embeddings = predict(network, [crop.pixels for crop in crops])["embedding"][:, 0, 0]
        if teacher_embeddings is None:
            teacher_embeddings = embeddings
        cosines = np.vecdot(unit(embeddings), unit(teacher_embeddings))

        file.write_bytes(int8_file(with_relu(network), CROP_SIZE, pruning_faces[:CALIBRATION_FACES]))
        ms = interleaved({"ours": job(file), "peer": peer}, ROUNDS)
        rows.append(
            {
                "crop": shape.crop,
                "size": shape.size,
                "cost": shape.cost,
                "times as fast as Savchenko's": round(ms["peer"] / ms["ours"], 1),
                "cosine to the teacher": round(float(cosines.mean()), 2),
                "same-person AUC, %": round(100 * pairs.auc(embeddings - embeddings.mean(axis=0)), 1),
            }
        )
    return rows
