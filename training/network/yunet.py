"""YuNet, read from ONNX and rebuilt so that it suits int8 and takes a picture of any size."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from edge_runtime.faces.detectors.group_network import STRIDES
from training.network.published import load_graph

Weights = list[Floats]  # A kernel in Keras's layout, and its bias.

BODY_UNITS = 17  # This many come before the outputs.
HEADS = ("quality", "box", "presence", "landmarks")  # In the file, each has one unit for every stride.
# Each of our outputs is two of YuNet's side by side, which halves the number of operators.
OUTPUT_HEADS = {"logits": ("quality", "presence"), "geometry": ("box", "landmarks")}


class Unit(NamedTuple):
    """YuNet's building block: a 1 x 1 convolution, and the 3 x 3 depthwise one that follows it."""

    pointwise: Weights
    depthwise: Weights


def read_yunet(path: Path) -> keras.Model:
    """Return YuNet as a network from a normalised RGB picture to `logitsN` and `geometryN`, for each stride N."""
    graph, constants = load_graph(path)
    convolutions = [[constants[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"]
    if len(convolutions) != 1 + 2 * (BODY_UNITS + len(HEADS) * len(STRIDES)):
        raise KinlensError(f"{path} is not YuNet")
    (kernel, bias), *rest = ([kernel.transpose(2, 3, 1, 0), bias] for kernel, bias in convolutions)
    stem = [kernel[:, :, ::-1] * 128, bias + kernel.sum(axis=(0, 1, 2)) * 128]  # YuNet takes BGR bytes.
    units = (Unit(pointwise, depthwise) for pointwise, depthwise in zip(rest[::2], rest[1::2], strict=True))

    picture = keras.Input((None, None, 3), name="picture")
    features = _body(picture, stem, units)
    heads = {(head, stride): next(units) for head in HEADS for stride in STRIDES}
    outputs = {}
    for stride in STRIDES:
        for part, (first, second) in OUTPUT_HEADS.items():
            unit = _side_by_side(heads[first, stride], heads[second, stride])
            outputs[f"{part}{stride}"] = _apply(unit, features[stride], activation=None, name=f"{part}{stride}")
    return keras.Model(picture, outputs)


def _body(picture: tf.Tensor, stem: Weights, units: Iterator[Unit]) -> dict[int, tf.Tensor]:
    """Return the features at each stride, taking `BODY_UNITS` from `units`: a backbone, then a feature pyramid."""

    def stage(x: tf.Tensor, count: int = 1) -> tf.Tensor:
        for _ in range(count):
            x = _apply(next(units), x)
        return x

    def halved(x: tf.Tensor) -> tf.Tensor:
        return keras.layers.MaxPool2D()(x)

    x = stage(keras.layers.Conv2D(len(stem[1]), 3, 2, "same", activation="relu", weights=stem)(picture))
    x = stage(halved(x), 4)
    fine = stage(halved(x), 2)
    middle = stage(halved(fine), 2)
    coarse = stage(halved(middle), 2)

    coarse = stage(coarse)
    middle = stage(keras.layers.Add()([middle, _doubled(coarse)]))
    fine = stage(keras.layers.Add()([fine, _doubled(middle)]))
    return {stride: stage(x) for stride, x in zip(STRIDES, (fine, middle, coarse), strict=True)}


def _doubled(x: tf.Tensor) -> tf.Tensor:
    """Repeat each cell 2 x 2. Unlike a resize, this stays in XNNPACK and has no fixed size."""
    return tf.nn.depth_to_space(keras.layers.Concatenate()([x] * 4), 2)


def _apply(unit: Unit, x: tf.Tensor, activation: str | None = "relu", name: str | None = None) -> tf.Tensor:
    kernel, bias = unit.depthwise
    x = keras.layers.Conv2D(len(bias), 1, weights=unit.pointwise)(x)
    weights = [kernel.transpose(0, 1, 3, 2), bias]
    return keras.layers.DepthwiseConv2D(3, padding="same", activation=activation, weights=weights, name=name)(x)


def _side_by_side(first: Unit, second: Unit) -> Unit:
    """Return one unit whose channels are those of both."""

    def joined(own: Weights, other: Weights) -> Weights:
        return [np.concatenate(pair, axis=-1) for pair in zip(own, other, strict=True)]

    return Unit(joined(first.pointwise, second.pointwise), joined(first.depthwise, second.depthwise))
