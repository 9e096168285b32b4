"""Train a network to round as int8 does, with tfmot and with every range seeded from calibration."""

from collections.abc import Callable
from typing import Any, override

import numpy as np
import tensorflow as tf
import tf_keras as keras
from tensorflow_model_optimization.quantization import keras as tfmot

from edge_runtime.arrays import Floats
from training.engine.loop import Loop, Losses
from training.engine.losses import Outputs
from training.network.trunk import CONVOLUTIONS
from training.recipe import Run

Range = tuple[float, float]

INPUT_RANGE = (-1, 127 / 128)  # The int8 input is then exactly the pixel minus 128.
# These layers keep the range of their input.
FRAMING = (keras.layers.ZeroPadding2D, keras.layers.Cropping2D, keras.layers.Resizing)
CALIBRATION_BATCHES = 24
CALIBRATION_BATCH_SIZE = 16
SAMPLED_VALUES = 20_000  # This many of each layer's values are kept from each batch, to choose its clipping by.
INT8_STEPS = 255


def train_quantized(
    network: keras.Model,
    draw: Callable[[np.random.Generator, int], Floats],
    imitation: Callable[[Outputs, Outputs], Losses],
    run: Run,
) -> keras.Model:
    """Return a copy of `network` that rounds as int8 does, trained to give the float network's outputs all the same."""
    rng = np.random.default_rng(run.recipe.seed)
    batches = [draw(rng, CALIBRATION_BATCH_SIZE) for _ in range(CALIBRATION_BATCHES)]
    aware = _simulate_int8(network, _ranges(network, batches, rng))

    def losses(_: tf.Tensor, batch: tf.Tensor) -> Losses:
        return imitation(aware(batch, training=False), tf.nest.map_structure(tf.stop_gradient, network(batch)))

    Loop(run, "qat", aware.trainable_variables).run(draw, losses)
    return aware


def _ranges(network: keras.Model, batches: list[Floats], rng: np.random.Generator) -> dict[str, Range]:
    """Return the range of each layer that int8 rounds after. A convolution and its ReLU round once, together."""
    rounded = [
        layer
        for layer in network.layers
        if isinstance(layer, (*CONVOLUTIONS, keras.layers.Add, keras.layers.ReLU))
        and not _read_by(layer, keras.layers.ReLU)
    ]
    probe = tf.function(keras.Model(network.input, {layer.name: layer.output for layer in rounded}))
    samples: dict[str, list[Floats]] = {layer.name: [] for layer in rounded}
    ranges = dict.fromkeys(samples, (0.0, 1e-6))
    for batch in batches:
        for name, output in probe(batch).items():
            values = output.numpy().ravel()
            low, high = ranges[name]
            samples[name].append(rng.choice(values, SAMPLED_VALUES))
            ranges[name] = min(low, float(values.min())), max(high, float(values.max()))
    # An output is never clipped: its extremes are the surest answers.
    inner = [layer.name for layer in rounded if layer.outbound_nodes and not _read_by(layer, keras.layers.Flatten)]
    return ranges | {name: _clip(np.concatenate(samples[name]), *ranges[name]) for name in inner}


def _read_by(layer: keras.layers.Layer, kind: type) -> bool:
    return any(isinstance(node.layer, kind) for node in layer.outbound_nodes)


def _clip(values: Floats, low: float, high: float) -> Range:
    """Narrow a range while the finer steps gain more than the clipped values lose."""

    def error(share: float) -> float:
        clipped = values - np.clip(values, low * share, high * share)
        step = (high - low) * share / INT8_STEPS
        rounding_error = (
            np.mean(values != 0) * step**2 / 12
        )  # Zero is exact, and the rest are off by up to half a step.
        return float(np.mean(clipped**2) + rounding_error)

    share = min(np.linspace(0.5, 1, 11).tolist(), key=error)
    return low * share, high * share


def _simulate_int8(network: keras.Model, ranges: dict[str, Range]) -> keras.Model:
    """Return a copy that rounds its input, its kernels, and each layer in `ranges` to that range."""

    def annotate(layer: keras.layers.Layer) -> keras.layers.Layer:
        # tfmot clips to 6 the output of any bare layer that an annotated one reads, such as a sum before a ReLU.
        if isinstance(layer, (*CONVOLUTIONS, *FRAMING, keras.layers.Add)) or layer.name in ranges:
            return tfmot.quantize_annotate_layer(layer, Int8Config(ranges.get(layer.name)))
        return layer

    with tfmot.quantize_scope({"Int8Config": Int8Config}):
        aware = tfmot.quantize_apply(keras.models.clone_model(network, clone_function=annotate))
    (entrance,) = (layer for layer in aware.layers if hasattr(layer, "quantizer_vars"))
    for name, value in zip(("min_var", "max_var"), INPUT_RANGE, strict=True):
        entrance.quantizer_vars[name].assign(value)
    return aware


class ChannelQuantizer(tfmot.quantizers.Quantizer):  # type: ignore[misc]
    """Rounds a kernel as TFLite does, by output channel. tfmot's own gives a depthwise kernel a single scale."""

    @override
    def build(self, *_: Any) -> dict[str, Any]:
        return {}

    @override
    def __call__(self, kernel: tf.Tensor, *_: Any, **__: Any) -> tf.Tensor:
        depthwise = kernel.shape[0] > 1 and kernel.shape[-1] == 1
        step = tf.reduce_max(tf.abs(kernel), axis=(0, 1) if depthwise else (0, 1, 2), keepdims=True) / 127 + 1e-12
        return kernel + tf.stop_gradient(tf.round(kernel / step) * step - kernel)

    @override
    def get_config(self) -> dict[str, Any]:
        return {}


class Int8Config(tfmot.QuantizeConfig):  # type: ignore[misc]
    """Tells tfmot what to round in one layer: its kernel if it has one, and its output if that has a range."""

    def __init__(self, output_range: Range | None) -> None:
        self._range = output_range

    @override
    def get_weights_and_quantizers(self, layer: keras.layers.Layer) -> list[tuple[tf.Variable, ChannelQuantizer]]:
        return (
            [(getattr(layer, _kernel_attribute(layer)), ChannelQuantizer())] if isinstance(layer, CONVOLUTIONS) else []
        )

    @override
    def set_quantize_weights(self, layer: keras.layers.Layer, kernels: list[tf.Tensor]) -> None:
        for kernel in kernels:
            setattr(layer, _kernel_attribute(layer), kernel)

    @override
    def get_activations_and_quantizers(self, layer: keras.layers.Layer) -> list[Any]:
        return []

    @override
    def set_quantize_activations(self, layer: keras.layers.Layer, activations: list[Any]) -> None:
        pass  # They are rounded with the layer's output.

    @override
    def get_output_quantizers(self, layer: keras.layers.Layer) -> list[tfmot.quantizers.Quantizer]:
        return [tfmot.quantizers.FixedQuantizer(8, *self._range, narrow_range=False)] if self._range else []

    @override
    def get_config(self) -> dict[str, Any]:
        return {"output_range": self._range}


def _kernel_attribute(layer: keras.layers.Layer) -> str:
    return "depthwise_kernel" if isinstance(layer, keras.layers.DepthwiseConv2D) else "kernel"
