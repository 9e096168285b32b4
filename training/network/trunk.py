"""A published face recogniser, read from ONNX and wired as a Keras network."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, override

import numpy as np
import tensorflow as tf
import tf_keras as keras
from onnx import helper

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import CROP_SIZE
from training.network.published import load_graph

WEIGHTED = ("Conv", "Depthwise")  # These steps have a kernel and a bias.
CONVOLUTIONS = (keras.layers.Conv2D, keras.layers.DepthwiseConv2D)


@dataclass(eq=False)
class Step:
    """One operator. Kernels are in Keras's layout, and a PRelu's one weight is its slopes."""

    op: str
    name: str
    inputs: list[str]
    weights: list[Floats] = field(default_factory=list)
    stride: int = 1
    pad: int = 0
    side: int = 0  # The side of the picture after a Crop or a Resize, in pixels.
    corner: tuple[int, int] = (0, 0)  # The first row and the first column that a Crop keeps.


def read_onnx(path: Path) -> list[Step]:
    """Return a recogniser's operators in order. Its batch normalisation must be folded in, as ONNX exporters do."""
    graph, constants = load_graph(path)
    names = {graph.input[0].name: "face"}
    steps: list[Step] = []
    for node in graph.node:
        inputs = [names[name] for name in node.input if name not in constants]
        weights = [constants[name] for name in node.input if name in constants]
        options: dict[str, Any] = {option.name: helper.get_attribute_value(option) for option in node.attribute}
        step = Step(node.op_type, f"{node.op_type.lower()}{len(steps)}", inputs, weights)
        if step.op in ("Identity", "Flatten"):
            names[node.output[0]] = inputs[0]
            continue
        if step.op == "Concat":
            names[node.output[0]] = _join(steps, inputs).name
            continue
        if step.op == "Conv":
            if options.get("group", 1) not in (1, len(weights[0])):
                raise KinlensError(f"{path}: grouped convolutions are not supported, except depthwise ones")
            step.op = "Depthwise" if options.get("group", 1) > 1 else "Conv"
            step.stride = options.get("strides", [1])[0]
            step.pad = options.get("pads", [0])[0]
            weights[0] = weights[0].transpose((2, 3, 0, 1) if step.op == "Depthwise" else (2, 3, 1, 0))
        elif step.op == "Gemm":  # It becomes a convolution over its whole input, for which NNAPI has per-channel int8.
            channels = next(len(before.weights[-1]) for before in reversed(steps) if before.weights)
            side = math.isqrt(weights[0].shape[1] // channels)
            step.op = "Conv"
            weights[0] = weights[0].reshape(-1, channels, side, side).transpose(2, 3, 1, 0)
        elif step.op == "PRelu":
            weights[0] = weights[0].ravel()
        elif step.op != "Add":
            raise KinlensError(f"{path}: the operator {step.op} is not supported")
        names[node.output[0]] = step.name
        steps.append(step)
    return steps


def _join(steps: list[Step], names: list[str]) -> Step:
    """Replace layers that work side by side, and are then concatenated, with one wider layer."""
    first, *others = parts = [step for name in names for step in steps if step.name == name]
    if any(part.op != first.op for part in others) or first.op not in ("Conv", "PRelu"):
        raise KinlensError(f"the layers {', '.join(names)} are concatenated in a way that is not supported")
    if first.op == "PRelu":
        _join(steps, [part.inputs[0] for part in parts])
    first.weights = [np.concatenate(alike, axis=-1) for alike in zip(*(part.weights for part in parts), strict=True)]
    for part in others:
        steps.remove(part)
    return first


def wire(steps: list[Step]) -> dict[str, tf.Tensor]:
    """Build the layers. Return every step's output by name, with the input as `face` and the last as `embedding`."""
    tensors = {"face": keras.Input((CROP_SIZE, CROP_SIZE, 3), name="face")}
    for step in steps:
        x, *others = (tensors[name] for name in step.inputs)
        if step.pad and step.stride > 1:  # TensorFlow's own padding would shift the picture.
            x = keras.layers.ZeroPadding2D(step.pad, name=f"{step.name}_pad")(x)
        tensors[step.name] = _layer(step)([x, *others] if others else x)
    return tensors | {"embedding": tensors[steps[-1].name]}


def _layer(step: Step) -> keras.layers.Layer:
    match step.op:
        case "Add":
            return keras.layers.Add(name=step.name)
        case "PRelu":
            return Leaky(weights=step.weights, name=step.name)
        case "Resize":
            return keras.layers.Resizing(step.side, step.side, name=step.name)
        case "Crop":
            cuts = [(start, CROP_SIZE - step.side - start) for start in step.corner]
            return keras.layers.Cropping2D(cuts, name=step.name)
    kernel, bias = step.weights
    size = kernel.shape[:2]
    padding = "same" if step.pad and step.stride == 1 else "valid"
    if step.op == "Conv":
        return keras.layers.Conv2D(len(bias), size, step.stride, padding, weights=step.weights, name=step.name)
    return keras.layers.DepthwiseConv2D(size, step.stride, padding, weights=step.weights, name=step.name)


class Leaky(keras.layers.Layer):  # type: ignore[misc]
    """PReLU with slopes that are not trained, compiled to one pass over memory."""

    @override
    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "dtype": self.dtype}

    @override
    def build(self, shape: tf.TensorShape) -> None:
        self.slopes = self.add_weight("slopes", shape[-1:], trainable=False, experimental_autocast=False)

    @override
    def call(self, x: tf.Tensor) -> tf.Tensor:
        slopes = tf.cast(self.slopes, x.dtype)

        def forward(x: tf.Tensor) -> tuple[tf.Tensor, Any]:
            return _scale_negatives(x, x, slopes), lambda gradient: _scale_negatives(x, gradient, slopes)

        return tf.custom_gradient(forward)(x)


_scale_negatives = tf.function(lambda signs, x, slopes: tf.where(signs > 0, x, x * slopes), jit_compile=True)


def with_relu(network: keras.Model) -> keras.Model:
    """Return a copy in which each PReLU is a plain ReLU."""

    def clone(layer: keras.layers.Layer) -> keras.layers.Layer:
        return keras.layers.ReLU(name=layer.name) if isinstance(layer, Leaky) else layer.from_config(layer.get_config())

    copy = keras.models.clone_model(network, clone_function=clone)
    for layer in copy.layers:
        if layer.weights:
            layer.set_weights(network.get_layer(layer.name).get_weights())
    return copy
