"""A published face recogniser, read from ONNX and wired as a Keras network with PReLU or ReLU."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
import tf_keras as keras
from onnx import helper, numpy_helper

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import CROP_SIZE

WEIGHTED = ("Conv", "Depthwise", "Gemm")


@dataclass
class Step:
    """One operator. Kernels are in Keras's layout, and a PRelu's one weight is its slopes."""

    op: str
    name: str
    inputs: list[str]
    weights: list[Floats] = field(default_factory=list)
    stride: int = 1
    pad: int = 0


def read_onnx(path: Path) -> list[Step]:
    """Batch normalisation must already be folded into the convolutions, as ONNX exporters do."""
    graph = onnx.load(path).graph
    constants = {tensor.name: numpy_helper.to_array(tensor).copy() for tensor in graph.initializer}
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
        if step.op == "Conv":
            step.op = "Depthwise" if options.get("group", 1) > 1 else "Conv"
            step.stride, step.pad = options.get("strides", [1])[0], options.get("pads", [0])[0]
            weights[0] = weights[0].transpose((2, 3, 0, 1) if step.op == "Depthwise" else (2, 3, 1, 0))
        elif step.op == "Gemm":  # ONNX flattens channels first, and Keras last
            channels = next(len(before.weights[-1]) for before in reversed(steps) if before.weights)
            weights[0] = weights[0].reshape(len(weights[0]), channels, -1).T
        elif step.op == "PRelu":
            weights[0] = weights[0].ravel()
        elif step.op not in ("Add", "Concat"):
            raise KinlensError(f"{path}: the operator {step.op} is not supported")
        names[node.output[0]] = step.name
        steps.append(step)
    return steps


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
            elif step.op in ("Add", "Concat"):
                x = (keras.layers.Add if step.op == "Add" else keras.layers.Concatenate)(**common)(inputs)
            else:
                if step.op == "Gemm":
                    x = keras.layers.Flatten(name=f"{step.name}_flat", dtype=self._dtype)(x)
                elif step.pad and step.stride > 1:  # TensorFlow's own padding would shift the picture
                    x = keras.layers.ZeroPadding2D(step.pad, name=f"{step.name}_pad", dtype=self._dtype)(x)
                x = self._layers[step.name](x)
            tensors[step.name] = x
        return tensors

    def _layer(self, step: Step) -> keras.layers.Layer:
        kernel, bias = step.weights
        common = {"name": step.name, "dtype": self._dtype, "weights": step.weights}
        if step.op == "Gemm":
            return keras.layers.Dense(len(bias), **common | {"weights": [kernel.reshape(-1, len(bias)), bias]})
        geometry = (kernel.shape[:2], step.stride, "same" if step.pad and step.stride == 1 else "valid")
        if step.op == "Conv":
            return keras.layers.Conv2D(len(bias), *geometry, **common)
        # oneDNN has no fast bfloat16 gradient for a strided depthwise convolution.
        return keras.layers.DepthwiseConv2D(*geometry, **common | ({"dtype": "float32"} if step.stride > 1 else {}))


class Leaky(keras.layers.Layer):  # type: ignore[misc]
    """PReLU with fixed slopes times a shared factor, compiled to one pass over memory."""

    def __init__(self, slopes: Floats, leak: tf.Variable | float, **options: Any) -> None:
        super().__init__(**options)
        self._slopes = lambda: np.float32(slopes) * tf.convert_to_tensor(leak)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        slopes = tf.cast(self._slopes(), x.dtype)

        def forward(x: tf.Tensor) -> tuple[tf.Tensor, Any]:
            return _scale_negatives(x, x, slopes), lambda gradient: _scale_negatives(x, gradient, slopes)

        return tf.custom_gradient(forward)(x)


_scale_negatives = tf.function(lambda signs, x, slopes: tf.where(signs > 0, x, x * slopes), jit_compile=True)
