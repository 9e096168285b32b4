"""What the identity and kinship outputs should be for each training face.

Anchors are computed once, on the clean face. The network is then asked for them on an augmented one, so it learns to
see through a mask or an old print better than its teachers do, and no teacher runs during training.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.crops import Corpus, Crop
from training.lookalikes import looks_of_families
from training.precision import inference_copy
from training.predict import predict
from training.projections import OUTPUTS, Described, fit_map, regressed_projection, representative_faces
from training.recipe import Run
from training.trunk import read_onnx, wire

AIMING_FACES = 8000  # A network's projections are aimed at the anchors on this many faces.


@dataclass(frozen=True)
class Anchors:
    vectors: dict[str, Floats]  # For each output, one row for each face of `Corpus.train`.
    family_looks: dict[str, str]


def own_anchors(network: keras.Model, corpus: Corpus) -> Anchors:
    """Return the network's present answers, which hold it near to what it was."""
    answers = predict(inference_copy(network), [crop.pixels for crop in corpus.train])
    return Anchors({name: answers[name] for name in OUTPUTS}, {})


def teachers_anchors(corpus: Corpus, run: Run) -> Anchors:
    """Return projections of all the teachers' features side by side, which are better than any one teacher's."""
    crops = corpus.train + corpus.held_out
    features = np.hstack([_cached_features(teacher, crops, run.folder / "teachers") for teacher in run.teachers])
    train_features, held_out_features = np.split(features, [len(corpus.train)])

    def representative(crops: list[Crop], features: Floats) -> Described:
        places = representative_faces([crop.sample for crop in crops])
        return Described([crops[place].sample for place in places], features[places])

    train, held_out = representative(corpus.train, train_features), representative(corpus.held_out, held_out_features)
    vectors = {
        name: fit_map(name, train, held_out, corpus.relations, run.recipe.seed)(train_features) for name in OUTPUTS
    }
    return Anchors(vectors, looks_of_families(train.samples, train.features))


def aimed_at(anchors: Anchors, network: keras.Model, corpus: Corpus) -> keras.Model:
    """Return the network with the projections that come nearest to the anchors, by ridge regression."""
    source = network.get_layer("branch_embedding").input
    chosen = slice(None, None, len(corpus.train) // AIMING_FACES + 1)
    probe = inference_copy(keras.Model(network.input, {"features": source}))
    features = predict(probe, [crop.pixels for crop in corpus.train[chosen]])["features"][:, 0, 0]
    outputs = {
        name: regressed_projection(name, source, features, each[chosen]) for name, each in anchors.vectors.items()
    }
    return keras.Model(network.input, network.output | outputs)


def _cached_features(teacher: Path, crops: list[Crop], cache: Path) -> Floats:
    """Return the teacher's features for each crop, scaled to a mean length of one."""
    thumbnails = np.array([crop.pixels[::28, ::28] for crop in crops])
    file = cache / f"{hashlib.sha256(teacher.read_bytes() + thumbnails.tobytes()).hexdigest()[:16]}.npy"
    if not file.exists():
        tensors = wire(read_onnx(teacher))
        network = inference_copy(keras.Model(tensors["face"], {"features": tensors["embedding"]}))
        answers = predict(network, [crop.pixels for crop in crops])
        cache.mkdir(parents=True, exist_ok=True)
        np.save(partial := file.with_suffix(".partial.npy"), answers["features"][:, 0, 0])
        partial.replace(file)
    features: Floats = np.load(file)
    return features / np.linalg.norm(features, axis=1).mean()
