"""Age and gender, from a small branch off the frozen trunk.

A recogniser learns to ignore age, so the branch also reads the middle of the trunk, where skin and hair still show.
"""

from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from edge_runtime.faces.ages import OLDEST
from edge_runtime.inference.manifest import normalise
from training.augment import Augmenter
from training.crops import Crop
from training.loop import Batch, Loop, Losses
from training.losses import age_losses, gender_loss
from training.recipe import Run

WIDTH = 128
BALANCE = 0.35  # 0 draws ages as the data has them, and 1 draws all equally often
GENDER_ONLY = 0.15  # the share of faces drawn from those with no age


def add_branch(trunk: keras.Model, probes: Floats) -> keras.Model:
    sums = [layer.output for layer in trunk.layers if isinstance(layer, keras.layers.Add)]
    earlier = [x for x in sums if x.shape[1] == 2 * sums[-1].shape[1]]
    if not earlier:
        raise KinlensError("the teacher needs residual blocks at its last two resolutions")
    middle, late, embedding = earlier[len(earlier) // 2], sums[-1], trunk.get_layer("identity").input
    entries = []

    def conv(x: tf.Tensor, name: str, width: int, activation: str | None = "relu") -> tf.Tensor:
        start = "he_normal" if activation else "lecun_normal"
        layer = keras.layers.Conv2D(width, 1, activation=activation, kernel_initializer=start, name=f"branch_{name}")
        if any(x is tap for tap in (middle, late, embedding)):
            entries.append(layer)
        return layer(x)

    def depthwise(x: tf.Tensor, name: str, size: int = 3, **options: Any) -> tf.Tensor:
        options = {"padding": "same", "activation": "relu"} | options
        start = keras.initializers.RandomNormal(1 / size**2, 1 / size if size == 3 else 0.5 / size**2)
        return keras.layers.DepthwiseConv2D(size, depthwise_initializer=start, name=f"branch_{name}", **options)(x)

    def add(name: str, *parts: tf.Tensor) -> tf.Tensor:
        return keras.layers.Add(name=f"branch_{name}")(parts)

    x = depthwise(conv(middle, "middle", WIDTH * 3 // 2), "down", strides=2)
    x = add("join", conv(x, "narrow", WIDTH, None), conv(late, "late", WIDTH, None))
    x = add("block", x, conv(depthwise(conv(x, "expand", 2 * WIDTH), "mix"), "project", WIDTH, None))
    x = depthwise(conv(x, "widen", 3 * WIDTH), "pool", x.shape[1], padding="valid", activation=None)
    x = add("both", conv(x, "pooled", 2 * WIDTH, None), conv(embedding, "embedding", 2 * WIDTH, None))
    x = conv(keras.layers.ReLU(name="branch_relu")(x), "hidden", 2 * WIDTH)
    sizes = {"age": OLDEST + 1, "gender": 1}
    outputs = {name: keras.layers.Flatten(name=name)(conv(x, name, size, None)) for name, size in sizes.items()}
    taps = keras.Model(trunk.input, [layer.input for layer in entries])(probes)
    for layer, values in zip(entries, taps, strict=True):  # start from features of mean 0 and variance 1
        kernel, samples = layer.get_weights()[0], values.numpy().reshape(-1, values.shape[-1])
        kernel /= (samples @ kernel[0, 0]).std()
        layer.set_weights([kernel, -samples.mean(axis=0) @ kernel[0, 0]])
    return keras.Model(trunk.input, outputs)


def train_branch(network: keras.Model, crops: list[Crop], augment: Augmenter, run: Run) -> None:
    labelled = [crop for crop in crops if crop.sample.age is not None or crop.sample.male is not None]
    if not labelled:
        return
    ages, males = np.array([(crop.sample.age, crop.sample.male) for crop in labelled], np.float32).T  # NaN if unknown
    chances, aged = np.ones(len(ages)), ~np.isnan(ages)
    bands = (ages[aged] // 3).astype(int)
    chances[aged] = np.bincount(bands)[bands] ** -BALANCE
    for part, share in ((aged, 1 - GENDER_ONLY), (~aged, GENDER_ONLY)):
        chances[part] *= share / max(chances[part].sum(), 1e-9)

    def draw(rng: np.random.Generator, size: int) -> Batch:
        chosen = rng.choice(len(labelled), size, p=chances / chances.sum())
        return normalise(np.stack([augment(labelled[place], rng) for place in chosen])), ages[chosen], males[chosen]

    def losses(_: tf.Tensor, faces: tf.Tensor, age: tf.Tensor, male: tf.Tensor) -> Losses:
        outputs = network(faces)
        return age_losses(outputs["age"], age) | {"gender": gender_loss(outputs["gender"][:, 0], male)}

    trained = [weight for layer in network.layers if layer.name.startswith("branch_") for weight in layer.weights]
    Loop(run, "branch", trained).run(draw, losses)
