"""The mentors that a student imitates: together they give age, gender, identity and kinship."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.data.augment import Augmenter
from training.data.batches import LabelledBatch, LabelledBatches
from training.data.crops import Corpus, Crop
from training.engine.loop import Loop, Losses
from training.engine.losses import Outputs, age_losses, gender_loss
from training.engine.precision import inference_copy, trained_as_copy
from training.engine.predict import predict
from training.engine.storage import load_arrays, save_arrays
from training.network.branch import add_branch, split_weights
from training.network.checkpoint import load_network
from training.network.siglip import read_siglip
from training.network.trunk import read_onnx, wire
from training.recipe import CHECKPOINTS, Run
from training.stages.projections import OUTPUTS, Described, fit_map, representative_crops

Mentor = Callable[[tf.Tensor], Outputs]  # It takes normalised faces.


def prepare_mentor(corpus: Corpus, augment: Augmenter, run: Run) -> Mentor:
    """Return the shipped network that the recipe names, or else the run's teachers as one network."""
    if run.recipe.mentor:
        shipped: Mentor = inference_copy(load_network(CHECKPOINTS / f"{run.recipe.mentor}.npz"))
        return shipped
    recognisers = RecogniserEnsemble(corpus, run)
    age_mentor = inference_copy(train_age_mentor(corpus, augment, run))
    return lambda faces: recognisers(faces) | age_mentor(faces)


class RecogniserEnsemble:
    """Identity and kinship from all the teachers' features side by side, which are better than any one teacher's."""

    def __init__(self, corpus: Corpus, run: Run) -> None:
        self._networks = [_feature_network(teacher) for teacher in run.teachers]
        train_crops = representative_crops(corpus.train)
        held_out_crops = representative_crops(corpus.held_out)
        features = [
            _cached_features(teacher, network, train_crops + held_out_crops, run.folder / "teachers")
            for teacher, network in zip(run.teachers, self._networks, strict=True)
        ]
        # Scaled to one length, the teachers have an equal say.
        self._scales = [1 / np.linalg.norm(each, axis=1).mean() for each in features]
        joined = np.hstack([each * scale for each, scale in zip(features, self._scales, strict=True)])
        train = Described([crop.sample for crop in train_crops], joined[: len(train_crops)])
        held_out = Described([crop.sample for crop in held_out_crops], joined[len(train_crops) :])
        self._maps = {name: fit_map(name, train, held_out, corpus.relations, run.recipe.seed) for name in OUTPUTS}

    def __call__(self, faces: tf.Tensor) -> Outputs:
        """Return `identity` and `kinship` for these normalised faces."""
        features = [
            network(faces)["features"][:, 0, 0] * scale
            for network, scale in zip(self._networks, self._scales, strict=True)
        ]
        return {name: linear_map(tf.concat(features, axis=1)) for name, linear_map in self._maps.items()}


def train_age_mentor(corpus: Corpus, augment: Augmenter, run: Run) -> keras.Model:
    """Return the age teacher, or else the first teacher with a branch, after learning from the labelled faces."""
    keras.utils.set_random_seed(run.recipe.seed)
    if run.age_teacher:
        network = read_siglip(run.age_teacher)
    else:
        trunk = wire(read_onnx(run.teachers[0]))
        probes = augment.unlabelled(np.random.default_rng(run.recipe.seed), 64)
        network = keras.Model(trunk["face"], add_branch(trunk, probes, run.recipe))
    if "mentor" not in run.recipe.schedules:
        return network

    # The optimiser sizes a step by its layer's kernel, which a normalisation does not have.
    norms = {layer.name for layer in network.layers if isinstance(layer, keras.layers.LayerNormalization)}
    with trained_as_copy(network, frozen=norms) as model:

        def losses(_: tf.Tensor, *columns: tf.Tensor) -> Losses:
            batch = LabelledBatch(*columns)
            found = model(batch.faces)
            gender = gender_loss(found["gender"][:, 0], batch.males)
            return age_losses(found["age"], batch.age_bounds) | {"gender": gender}

        Loop(run, "mentor", *split_weights(model)).run(LabelledBatches(corpus, augment), losses)
    return network


def _feature_network(teacher: Path) -> keras.Model:
    tensors = wire(read_onnx(teacher))
    return inference_copy(keras.Model(tensors["face"], {"features": tensors["embedding"]}))


def _cached_features(teacher: Path, network: keras.Model, crops: list[Crop], cache: Path) -> Floats:
    """Return the teacher's features, one row for each crop. They take minutes, so a resumed run reads them back."""
    thumbnails = np.array([crop.pixels[::28, ::28] for crop in crops])
    file = cache / f"{hashlib.sha256(teacher.read_bytes() + thumbnails.tobytes()).hexdigest()[:16]}.npz"
    if not file.exists():
        answers = predict(network, [crop.pixels for crop in crops])
        save_arrays(file, [answers["features"][:, 0, 0]])
    (features,) = load_arrays(file)
    return features
