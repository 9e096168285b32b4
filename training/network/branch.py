"""Age and gender, from a small branch off the trunk.

A recogniser learns to ignore age, so the branch also reads the middle of the trunk, where skin and hair still show.
"""

from typing import Any

import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from edge_runtime.faces.ages import OLDEST
from training.engine.losses import Outputs
from training.recipe import Recipe

BRANCH_OUTPUTS = {"age": OLDEST + 1, "gender": 1}  # These are logits: one for each year, and one for male.


def taps(trunk: dict[str, tf.Tensor]) -> list[tf.Tensor]:
    """Return what the branch may read: the trunk's middle, its end, and the embedding."""
    sums = [x for name, x in trunk.items() if name.startswith("add")]
    earlier = [x for x in sums if x.shape[1] == 2 * sums[-1].shape[1]]
    if not earlier:
        raise KinlensError("the teacher needs residual blocks at its last two resolutions, the last half as fine")
    return [earlier[len(earlier) // 2], sums[-1], trunk["embedding"]]


def add_branch(trunk: dict[str, tf.Tensor], probes: Floats, recipe: Recipe) -> Outputs:
    """Return the `age` and `gender` outputs of a new branch. Its first layers are scaled to suit `probes`, some faces.

    `recipe.scales` says how many of the embedding, the trunk's end and its middle it reads.
    """
    middle, late, embedding = taps(trunk)
    width = recipe.branch
    entries = []  # These layers read the trunk.

    def conv(x: tf.Tensor, name: str, width: int, activation: str | None = "relu") -> tf.Tensor:
        start = "he_normal" if activation else "lecun_normal"
        layer = keras.layers.Conv2D(width, 1, activation=activation, kernel_initializer=start, name=f"branch_{name}")
        if any(x is tap for tap in (middle, late, embedding)):
            entries.append(layer)
        return layer(x)

    def depthwise(x: tf.Tensor, name: str, size: int = 3, **options: Any) -> tf.Tensor:
        options = {"padding": "same", "activation": "relu"} | options
        start = averaging_kernel(size)
        return keras.layers.DepthwiseConv2D(size, depthwise_initializer=start, name=f"branch_{name}", **options)(x)

    def add(name: str, *parts: tf.Tensor) -> tf.Tensor:
        return keras.layers.Add(name=f"branch_{name}")(parts)

    features = conv(embedding, "embedding", 2 * width, None)
    if recipe.scales > 1:
        x = conv(late, "late", width, None)
        if recipe.scales > 2:
            finer = depthwise(conv(middle, "middle", width * 3 // 2), "down", strides=2)
            x = add("join", conv(finer, "narrow", width, None), x)
        x = add("block", x, conv(depthwise(conv(x, "expand", 2 * width), "mix"), "project", width, None))
        x = depthwise(conv(x, "widen", 3 * width), "pool", x.shape[1], padding="valid", activation=None)
        features = add("both", conv(x, "pooled", 2 * width, None), features)
    x = conv(keras.layers.ReLU(name="branch_relu")(features), "hidden", 2 * width)
    standardise(entries, trunk["face"], probes)
    return {name: keras.layers.Flatten(name=name)(conv(x, name, size, None)) for name, size in BRANCH_OUTPUTS.items()}


def averaging_kernel(size: int) -> keras.initializers.Initializer:
    """Return the start of a depthwise kernel: an average of its window, with more noise in a small one."""
    return keras.initializers.RandomNormal(1 / size**2, 1 / size if size == 3 else 0.5 / size**2)


def standardise(layers: list[keras.layers.Conv2D], face: tf.Tensor, probes: Floats) -> None:
    """Scale and shift these 1 x 1 convolutions so that their outputs start with a mean of 0 and a variance of 1."""
    seen = keras.Model(face, {layer.name: layer.input for layer in layers})(probes)
    for layer in layers:
        kernel, _ = layer.get_weights()
        samples = seen[layer.name].numpy().reshape(-1, layer.input.shape[-1])
        kernel /= (samples @ kernel[0, 0]).std()
        layer.set_weights([kernel, -samples.mean(axis=0) @ kernel[0, 0]])


def embedding_of(network: keras.Model) -> tf.Tensor:
    """Return the end of the trunk, n x 1 x 1 x channels, which the branch and the projections read."""
    return network.get_layer("branch_embedding").input


def trunk_tensors(network: keras.Model) -> dict[str, tf.Tensor]:
    """Return a finished network's tensors by name, as `wire` gives those of a new trunk."""
    return {layer.name: layer.output for layer in network.layers} | {"embedding": embedding_of(network)}


def split_weights(network: keras.Model) -> tuple[list[tf.Variable], list[tf.Variable]]:
    """Return the trainable weights of the branch, and all the others."""
    branch: list[tf.Variable] = []
    rest: list[tf.Variable] = []
    for layer in network.layers:
        (branch if layer.name.startswith("branch_") else rest).extend(layer.trainable_weights)
    return branch, rest
