"""The network that distillation starts from: a checkpoint, or the first teacher reshaped to be fast."""

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.network.branch import add_branch, embedding_of
from training.network.checkpoint import load_network
from training.network.prune import prune
from training.network.rectify import rectify
from training.network.reshape import with_late_blocks, with_view, without_blocks
from training.network.trunk import Step, read_onnx, wire
from training.recipe import Run
from training.stages.human import without_human
from training.stages.mentors import Mentor
from training.stages.projections import OUTPUTS, regressed_projection

PROBES = 2048  # The projections start from this many faces. The worth of each channel is measured on a quarter of them.


def build_student(mentor: Mentor, probes: Floats, run: Run) -> keras.Model:
    """Return the student, whose embeddings start as near to the mentor's as a linear map can bring them.

    `probes` are `PROBES` normalised faces. A student cut from a teacher still has that teacher's PReLU slopes.
    """
    keras.utils.set_random_seed(run.recipe.seed)
    network = without_human(load_network(run.start)) if run.start else _reshaped_teacher(probes, run)
    embedding = embedding_of(network)
    features = keras.Model(network.input, embedding).predict(probes, verbose=0)[:, 0, 0]
    answers = [mentor(tf.constant(batch)) for batch in np.array_split(probes, PROBES // 64)]
    outputs = dict(network.output)
    for name in OUTPUTS:
        outputs[name] = regressed_projection(name, embedding, features, np.vstack([each[name] for each in answers]))
    return keras.Model(network.input, outputs)


def _reshaped_teacher(probes: Floats, run: Run) -> keras.Model:
    """Return the first teacher in the shape that the recipe gives, with an untrained branch."""
    recipe = run.recipe
    steps = with_view(read_onnx(run.teachers[0]), recipe.crop, recipe.size)
    steps = without_blocks(steps, recipe.early_blocks_dropped)
    steps = prune(steps, probes[: PROBES // 4], recipe.cost, recipe.seed)
    steps = with_late_blocks(rectify(steps, probes[:64]), recipe.late_blocks_added, probes[:64], recipe.seed)
    tensors = wire(_without_last_map(steps))
    return keras.Model(tensors["face"], add_branch(tensors, probes[:64], recipe))


def _without_last_map(steps: list[Step]) -> list[Step]:
    """Drop a last layer that only maps one vector to another: it has no use before the projections."""
    return steps[:-1] if len(steps[-1].weights[0]) == 1 else steps
