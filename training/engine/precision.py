"""Compute in bfloat16 where the hardware has it. Networks are kept in float32, and losses are reckoned in it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import tensorflow as tf
import tf_keras as keras

from training.engine.workers import has_gpu


@cache
def has_bfloat16() -> bool:
    """Tell whether there is a GPU, or a processor that Linux says can multiply in bfloat16."""
    processor = Path("/proc/cpuinfo")
    return has_gpu() or (processor.exists() and "avx512_bf16" in processor.read_text())


def working_copy(network: keras.Model, frozen: Collection[str] = ()) -> keras.Model:
    """Copy a network into the fastest precision. The layers named in `frozen` do not learn in the copy."""

    def clone(layer: keras.layers.Layer) -> keras.layers.Layer:
        trainable = layer.name not in frozen
        is_slow = trainable and not has_gpu() and _has_slow_gradient(layer)
        policy = "mixed_bfloat16" if has_bfloat16() and not is_slow else "float32"
        return type(layer).from_config(layer.get_config() | {"dtype": policy, "trainable": trainable})

    copy = keras.models.clone_model(network, clone_function=clone)
    _copy_weights(network, copy)
    return keras.Model(copy.input, tf.nest.map_structure(lambda x: tf.cast(x, tf.float32), copy.output))


def inference_copy(network: keras.Model) -> keras.Model:
    """Copy a network that only answers into the fastest precision."""
    return working_copy(network, frozen={layer.name for layer in network.layers})


@contextmanager
def trained_as_copy(network: keras.Model, frozen: Collection[str] = ()) -> Iterator[keras.Model]:
    """Yield a working copy, and put what it has learnt back into `network`."""
    yield (copy := working_copy(network, frozen))
    _copy_weights(copy, network)


def normalised(pixels: tf.Tensor) -> tf.Tensor:
    """Return bytes as the floats that a network takes. A batch travels to the device four times as fast as bytes."""
    return tf.cast(pixels, tf.float32) / 128 - 1


def _has_slow_gradient(layer: keras.layers.Layer) -> bool:
    """In bfloat16, oneDNN is many times slower than in float32 at strided and at large depthwise convolutions."""
    return isinstance(layer, keras.layers.DepthwiseConv2D) and (layer.strides[0] > 1 or layer.kernel_size[0] > 3)


def _copy_weights(source: keras.Model, target: keras.Model) -> None:
    for layer in target.layers:
        if layer.weights:
            layer.set_weights(source.get_layer(layer.name).get_weights())
