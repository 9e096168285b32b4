"""Turn a PReLU recogniser into a ReLU one, which XNNPACK can run in int8, by imitating it on unlabelled faces."""

from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Pixels
from edge_runtime.faces.network import normalise
from training.augment import Augmenter
from training.crops import Crop
from training.loop import Batch, Loop, Losses
from training.losses import cosine_distance, relative_error
from training.recipe import Schedule
from training.rectify import rectify
from training.trunk import Step, Trunk

FADE = 0.15  # the share of the steps over which the slopes shrink to zero
BLENDED = 0.2  # the share of faces that are a blend of two, and so a person never seen before


def distil(
    steps: list[Step], crops: list[Crop], schedule: Schedule, seed: int, dtype: str, checkpoint: Path
) -> keras.Model:
    augment = Augmenter(crops)
    # Tight crops lack hair, ears and background, so they are drawn less often.
    chances = np.array([crop.pixels[::8, ::8, 3].mean() for crop in crops]) ** 2
    chances /= chances.sum()

    def face(first: int, second: int, rng: np.random.Generator) -> Pixels:
        pixels = augment(crops[first], rng)
        if rng.random() < BLENDED:
            share = rng.uniform(0.3, 0.7)
            return (share * pixels + (1 - share) * augment(crops[second], rng)).astype(np.uint8)
        return pixels

    def draw(rng: np.random.Generator, size: int) -> Batch:
        pairs = rng.choice(len(crops), (size, 2), p=chances)
        return (normalise(np.stack([face(first, second, rng) for first, second in pairs])),)

    matched = [step.name for step in steps if step.op == "Add"] + [steps[-1].name]

    def network(trunk: Trunk, leak: tf.Variable | float | None) -> keras.Model:
        tensors = trunk.wire(leak)
        return keras.Model(tensors["face"], [tensors[name] for name in matched])

    rectified = rectify(steps, draw(np.random.default_rng(seed), 64)[0])
    leak, trunk = tf.Variable(1.0, trainable=False), Trunk(rectified, dtype)
    teacher, fading, student = network(Trunk(steps, dtype), 1.0), network(trunk, leak), network(trunk, None)

    def imitate(model: keras.Model, progress: tf.Tensor, faces: tf.Tensor) -> Losses:
        leak.assign(tf.maximum(1 - progress / FADE, 0))
        (*blocks, embedding), (*wanted_blocks, wanted) = model(faces), tf.nest.map_structure(tf.stop_gradient, teacher(faces))
        errors = [relative_error(*pair) for pair in zip(blocks, wanted_blocks, strict=True)]
        return {
            "cosine": cosine_distance(embedding, wanted),
            "embedding": 0.1 * relative_error(embedding, wanted),
            "blocks": (0.05 + 0.5 * (1 - progress) ** 4) * tf.reduce_mean(errors),
        }

    loop = Loop(checkpoint, schedule, seed, student.trainable_variables)
    loop.run(draw, lambda *batch: imitate(fading, *batch), until=FADE)
    loop.run(draw, lambda *batch: imitate(student, *batch))
    result = network(Trunk(rectified), None)
    result.set_weights(student.get_weights())
    return keras.Model(result.input, result.outputs[-1])
