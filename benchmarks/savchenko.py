"""Savchenko's multi-output MobileNet, as a float TFLite model."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels, unit
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.inference.model import Model

SIZE = 224
MEANS = np.array([103.939, 116.779, 123.68], np.float32)  # blue, green, red
MALE_FROM = 0.6


class Savchenko:
    def __init__(self, path: Path) -> None:
        self.model = Model(path)

    def describe_in(self, pixels: Pixels, face: Detection) -> tuple[float, bool, Floats]:
        """It is given the box with a tenth added on each side."""
        left, top, right, bottom = np.maximum(face.box + np.array([-1, -1, 1, 1]) * face.size / 10, 0).astype(int)
        return self.describe(pixels[top:bottom, left:right])

    def describe(self, face: Pixels) -> tuple[float, bool, Floats]:
        """Age, whether male, and identity, for a face's box."""
        outputs = self.model(cv2.resize(face, (SIZE, SIZE))[..., ::-1] - MEANS)
        male, ages, identity = sorted(outputs, key=len)
        likeliest = np.argsort(ages)[-2:]
        return 1 + float(np.average(likeliest, weights=ages[likeliest])), male.item() >= MALE_FROM, unit(identity)


def convert(frozen_graph: Path, target: Path) -> Path:
    target.write_bytes(converter_of(frozen_graph).convert())
    return target


def converter_of(frozen_graph: Path) -> Any:
    """Its weights are stored as 8-bit numbers, which are expanded once so that no run pays for it."""
    import tensorflow as tf

    graph = tf.compat.v1.GraphDef.FromString(frozen_graph.read_bytes())
    inputs = {node.name: list(node.input) for node in graph.node}
    for node in graph.node:  # each ReLU6 is spelt as three operators, which the converter would not fuse
        if node.name.endswith("_relu/clip_by_value"):
            node.op, node.input[:] = "Relu6", inputs[node.name.replace("clip_by_value", "Relu")]
    packed = [f"{node.name}:0" for node in graph.node if node.op == "Dequantize"]
    weights = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, return_elements=packed), [])()

    def run(face: tf.Tensor) -> list[tf.Tensor]:
        given = {name: tf.constant(value.numpy()) for name, value in zip(packed, weights, strict=True)}
        wanted = ["age_pred/Softmax:0", "gender_pred/Sigmoid:0", "global_pooling/Mean:0"]
        return list(tf.import_graph_def(graph, given | {"input_1:0": face}, wanted))

    whole = tf.compat.v1.wrap_function(run, [tf.TensorSpec((1, SIZE, SIZE, 3))])
    return tf.lite.TFLiteConverter.from_concrete_functions([whole.prune(whole.inputs, whole.outputs)])
