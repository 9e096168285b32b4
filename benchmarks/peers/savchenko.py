"""Run Savchenko's multi-output MobileNet, which gives age, gender and identity, as a float TFLite model."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from edge_runtime.arrays import Floats, Pixels, unit
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.inference.model import Model

NAME = "Savchenko"  # Its heading in the tables.
INPUT_SIZE = 224
CHANNEL_MEANS = np.array([103.939, 116.779, 123.68], np.float32)  # ImageNet's, for blue, green and red.
MALE_THRESHOLD = 0.6  # The probability from which a face is called male.
FIRST_AGE = 1  # The age, in years, of the first class.
INPUT_TENSOR = "input_1:0"
OUTPUT_TENSORS = ["age_pred/Softmax:0", "gender_pred/Sigmoid:0", "global_pooling/Mean:0"]


class Description(NamedTuple):
    """Holds the network's answers for one face."""

    age: float  # In years.
    male: bool
    identity: Floats  # A unit vector.


class Savchenko:
    """Runs the file that `convert` wrote. It is not thread-safe."""

    def __init__(self, path: Path) -> None:
        self._model = Model(path)

    def describe_in(self, pixels: Pixels, face: Detection) -> Description:
        """Describe one face of a photo, from its box with a tenth added on each side."""
        widened = face.box + np.array([-1, -1, 1, 1]) * face.size / 10
        left, top, right, bottom = np.maximum(widened, 0).astype(int)
        return self.describe(pixels[top:bottom, left:right])

    def describe(self, face: Pixels) -> Description:
        """Describe a picture of a face alone, of any size. The age is the weighted mean of the two likeliest."""
        bgr = cv2.resize(face, (INPUT_SIZE, INPUT_SIZE))[..., ::-1]
        # The converter orders the outputs as it likes, so they are told apart by their lengths.
        maleness, age_chances, identity = sorted(self._model(bgr - CHANNEL_MEANS), key=len)
        likeliest = np.argsort(age_chances)[-2:]
        age = FIRST_AGE + float(np.average(likeliest, weights=age_chances[likeliest]))
        return Description(age, maleness.item() >= MALE_THRESHOLD, unit(identity))


def convert(frozen_graph: Path, target: Path) -> Path:
    """Write the published frozen graph as a float TFLite file, and return `target`."""
    target.write_bytes(converter_of(frozen_graph).convert())
    return target


def converter_of(frozen_graph: Path) -> Any:
    """Return a TFLiteConverter for the published frozen graph.

    The graph stores its weights as 8-bit numbers. They are expanded here, once, so that no timed run pays for it.
    """
    import tensorflow as tf

    graph = tf.compat.v1.GraphDef.FromString(frozen_graph.read_bytes())
    _fuse_relu6(graph)
    packed = [f"{node.name}:0" for node in graph.node if node.op == "Dequantize"]
    expand = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, return_elements=packed), [])
    weights = dict(zip(packed, expand(), strict=True))

    def run(face: tf.Tensor) -> list[tf.Tensor]:
        constants = {name: tf.constant(value.numpy()) for name, value in weights.items()}
        return list(tf.import_graph_def(graph, constants | {INPUT_TENSOR: face}, OUTPUT_TENSORS))

    function = tf.compat.v1.wrap_function(run, [tf.TensorSpec((1, INPUT_SIZE, INPUT_SIZE, 3))])
    return tf.lite.TFLiteConverter.from_concrete_functions([function.prune(function.inputs, function.outputs)])


def _fuse_relu6(graph: Any) -> None:
    """Make each ReLU6 one operator. The graph spells it as three, which the converter would not fuse."""
    inputs = {node.name: list(node.input) for node in graph.node}
    for node in graph.node:
        if node.name.endswith("_relu/clip_by_value"):
            node.op = "Relu6"
            node.input[:] = inputs[node.name.replace("clip_by_value", "Relu")]
