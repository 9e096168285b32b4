"""A published face recogniser, read from ONNX and wired as a Keras network with PReLU or ReLU."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
import tf_keras as keras
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import CROP_SIZE

WEIGHTED = ("Conv", "Depthwise")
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


def load_graph(path: Path) -> tuple[onnx.GraphProto, dict[str, Floats]]:
    try:
        graph = onnx.load(path).graph
    except DecodeError as error:
        raise KinlensError(f"{path} is not an ONNX file") from error
    return graph, {tensor.name: numpy_helper.to_array(tensor).copy() for tensor in graph.initializer}


def read_onnx(path: Path) -> list[Step]:
    """Batch normalisation must already be folded into the convolutions, as ONNX exporters do."""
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
            step.stride, step.pad = options.get("strides", [1])[0], options.get("pads", [0])[0]
            weights[0] = weights[0].transpose((2, 3, 0, 1) if step.op == "Depthwise" else (2, 3, 1, 0))
        elif step.op == "Gemm":  # as a convolution over the whole input, for which NNAPI has per-channel int8
            channels = next(len(before.weights[-1]) for before in reversed(steps) if before.weights)
            side = math.isqrt(weights[0].shape[1] // channels)
            step.op, weights[0] = "Conv", weights[0].reshape(-1, channels, side, side).transpose(2, 3, 1, 0)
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


class Trunk:
    """The layers are made once, so every network wired from them shares their weights."""

    def __init__(self, steps: list[Step], dtype: str = "float32") -> None:
        self.steps, self._dtype = steps, dtype
        self._layers = {step.name: self._layer(step) for step in steps if step.op in WEIGHTED}

    def wire(self, leak: tf.Variable | float | None = None) -> dict[str, tf.Tensor]:
        """Every step's output by name. The slopes are multiplied by `leak`; without it they are plain ReLUs."""
        tensors = {"face": keras.Input((CROP_SIZE, CROP_SIZE, 3), name="face")}
        for step in self.steps:
            inputs = [tensors[name] for name in step.inputs]
            x, common = inputs[0], {"name": step.name, "dtype": self._dtype}
            if step.op == "PRelu":
                plain = leak is None or not step.weights[0].any()
                x = (keras.layers.ReLU(**common) if plain else Leaky(step.weights[0], leak, **common))(x)
            elif step.op == "Add":
                x = keras.layers.Add(**common)(inputs)
            else:
                if step.pad and step.stride > 1:  # TensorFlow's own padding would shift the picture
                    x = keras.layers.ZeroPadding2D(step.pad, name=f"{step.name}_pad", dtype=self._dtype)(x)
                x = self._layers[step.name](x)
            tensors[step.name] = x
        return tensors | {"identity": keras.layers.Flatten(name="identity", dtype=self._dtype)(x)}

    def _layer(self, step: Step) -> keras.layers.Layer:
        kernel, bias = step.weights
        common = {"name": step.name, "dtype": self._dtype, "weights": step.weights}
        geometry = (kernel.shape[:2], step.stride, "same" if step.pad and step.stride == 1 else "valid")
        if step.op == "Conv":
            return keras.layers.Conv2D(len(bias), *geometry, **common)
        # oneDNN has no fast bfloat16 gradient for a strided depthwise convolution.
        return keras.layers.DepthwiseConv2D(*geometry, **common | ({"dtype": "float32"} if step.stride > 1 else {}))


class Leaky(keras.layers.Layer):  # type: ignore[misc]
    """PReLU with fixed slopes times a shared factor, compiled to one pass over memory."""

    def __init__(self, slopes: Floats, leak: tf.Variable | float, **options: Any) -> None:
        super().__init__(**options)
        self._slopes: Callable[[], tf.Tensor] = lambda: np.float32(slopes) * tf.convert_to_tensor(leak)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        slopes = tf.cast(self._slopes(), x.dtype)

        def forward(x: tf.Tensor) -> tuple[tf.Tensor, Any]:
            return _scale_negatives(x, x, slopes), lambda gradient: _scale_negatives(x, gradient, slopes)

        return tf.custom_gradient(forward)(x)


_scale_negatives = tf.function(lambda signs, x, slopes: tf.where(signs > 0, x, x * slopes), jit_compile=True)
