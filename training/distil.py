"""Teach a narrower trunk with ReLU, which XNNPACK can run in int8, to imitate a published PReLU one."""

from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras as keras

from training.augment import Augmenter
from training.loop import Batch, Loop, Losses
from training.losses import cosine_distance, relative_error
from training.prune import prune
from training.recipe import Run
from training.rectify import rectify
from training.trunk import Trunk, read_onnx

FADE = 0.15  # the share of the steps over which the slopes shrink to zero
PROBES = 512  # faces on which the worth of each channel is measured


def distil(teacher_file: Path, augment: Augmenter, run: Run) -> keras.Model:
    steps, seed, dtype = read_onnx(teacher_file), run.recipe.seed, run.recipe.precision
    matched = [*[step.name for step in steps if step.op == "Add"][::-2], "identity"]

    def network(trunk: Trunk, leak: tf.Variable | float | None) -> keras.Model:
        tensors = trunk.wire(leak)
        return keras.Model(tensors["face"], [tensors[name] for name in matched])

    probes = augment.unlabelled(np.random.default_rng(seed), PROBES)
    pruned, bases = prune(steps, probes, run.recipe.cost, seed)
    rectified = rectify(pruned, probes[:64])
    leak, trunk = tf.Variable(1.0, trainable=False), Trunk(rectified, dtype)
    teacher, fading, student = network(Trunk(steps, dtype), 1.0), network(trunk, leak), network(trunk, None)

    def imitate(model: keras.Model, progress: tf.Tensor, faces: tf.Tensor) -> Losses:
        leak.assign(tf.maximum(1 - progress / FADE, 0))
        *blocks, embedding = model(faces)
        *wanted_blocks, wanted = (
            tf.stop_gradient(tf.tensordot(tf.cast(output, tf.float32), bases[name], 1) if name in bases else output)
            for name, output in zip(matched, teacher(faces), strict=True)
        )
        errors = [relative_error(*pair) for pair in zip(blocks, wanted_blocks, strict=True)]
        return {
            "cosine": cosine_distance(embedding, wanted),
            "embedding": 0.1 * relative_error(embedding, wanted),
            "blocks": (0.05 + 0.5 * (1 - progress) ** 4) * tf.reduce_mean(errors),
        }

    def draw(rng: np.random.Generator, size: int) -> Batch:
        return (augment.unlabelled(rng, size),)

    loop = Loop(run, "distil", student.trainable_variables)
    loop.run(draw, lambda *batch: imitate(fading, *batch), until=FADE)
    loop.run(draw, lambda *batch: imitate(student, *batch))
    result = network(Trunk(rectified), None)
    result.set_weights(student.get_weights())
    return keras.Model(result.input, result.outputs[-1])
