"""Teach a small network with ReLU, which XNNPACK can run in int8, to answer as its mentors do together."""

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.augment import Augmenter
from training.branch import add_branch, split_weights
from training.loop import Loop, Losses
from training.losses import Outputs, imitation, relative_error
from training.precision import inference_copy, trained_as_copy
from training.projections import OUTPUTS, random_turn, regressed_projection
from training.prune import prune
from training.recipe import Run
from training.rectify import rectify
from training.trunk import Leaky, Step, read_onnx, wire, with_relu, with_view

FADE = 0.1  # the share of the steps over which the slopes shrink to zero
PROBES = 2048  # faces on which the projections start; the worth of each channel is measured on a quarter of them


def distil(mentors: list[keras.Model], augment: Augmenter, run: Run) -> keras.Model:
    """The student starts as the first teacher, pruned. That teacher's blocks guide its own, at first above all."""
    recipe = run.recipe
    keras.utils.set_random_seed(recipe.seed)
    probes = augment.unlabelled(np.random.default_rng(recipe.seed), PROBES)
    steps = with_view(read_onnx(run.teachers[0]), recipe.crop, recipe.size)
    pruned, bases = prune(steps, probes[: PROBES // 4], recipe.cost, recipe.seed)
    tensors = wire(_without_last_map(rectify(pruned, probes[:64])))
    ensemble = Ensemble(mentors, probes, recipe.seed)
    features = keras.Model(tensors["face"], tensors["embedding"]).predict(probes, verbose=0)[:, 0, 0]
    outputs = add_branch(tensors, probes[:64], recipe)
    for name, wanted in ensemble.embeddings.items():
        outputs[name] = regressed_projection(name, tensors["embedding"], features, wanted)

    matched, original = [step.name for step in steps if step.op == "Add"][::-2], wire(steps)
    guide = inference_copy(keras.Model(original["face"], {name: original[name] for name in matched}))
    with trained_as_copy(keras.Model(tensors["face"], outputs | {name: tensors[name] for name in matched})) as student:
        slopes = [(layer.slopes, layer.slopes.numpy()) for layer in student.layers if isinstance(layer, Leaky)]

        def losses(progress: tf.Tensor, faces: tf.Tensor) -> Losses:
            for variable, whole in slopes:
                variable.assign(whole * tf.maximum(1 - progress / FADE, 0))
            found, (wanted, blocks) = (
                student(faces),
                tf.nest.map_structure(tf.stop_gradient, (ensemble(faces), guide(faces))),
            )
            errors = [relative_error(found[name], tf.tensordot(blocks[name], bases[name], 1)) for name in matched]
            return imitation(found, wanted) | {"blocks": (0.03 + 0.5 * (1 - progress) ** 4) * tf.reduce_mean(errors)}

        Loop(run, "distil", *split_weights(student)).run(augment.unlabelled, losses)
    return with_relu(keras.Model(tensors["face"], outputs))


def _without_last_map(steps: list[Step]) -> list[Step]:
    """A last layer that only maps one vector to another has no use before the projections."""
    return steps[:-1] if len(steps[-1].weights[0]) == 1 else steps


class Ensemble:
    """Mentors as one network: the mean of their chances, and their embeddings side by side, cut back to size."""

    def __init__(self, mentors: list[keras.Model], probes: Floats, seed: int) -> None:
        self._mentors = [inference_copy(mentor) for mentor in mentors]
        answers = [mentor.predict(probes, verbose=0) for mentor in mentors]
        self._maps, self.embeddings = {}, {}
        for name, output in OUTPUTS.items():
            joined = np.hstack([each[name] for each in answers])
            scales = np.concatenate([np.full(each[name].shape[1], np.linalg.norm(each[name])) for each in answers])
            directions = np.linalg.svd(joined / scales, full_matrices=False).Vh[: output.size].T / scales[:, None]
            directions = directions @ random_turn(directions.shape[1], seed)
            self._maps[name] = (directions / (joined @ directions).std()).astype(np.float32)
            self.embeddings[name] = joined @ self._maps[name]

    def __call__(self, faces: tf.Tensor) -> Outputs:
        answers = [mentor(faces) for mentor in self._mentors]
        return {
            "age": tf.reduce_logsumexp([tf.nn.log_softmax(each["age"]) for each in answers], axis=0),
            "gender": tf.reduce_mean([each["gender"] for each in answers], axis=0),
            **{name: tf.concat([each[name] for each in answers], 1) @ kernel for name, kernel in self._maps.items()},
        }
