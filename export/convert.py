"""Convert a Keras network to a TFLite file."""

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from export.quantize import INPUT_RANGE


def float_file(network: keras.Model, size: int) -> bytes:
    """Return the network in float32, for one picture of `size` pixels a side."""
    return bytes(converter_of(network, size).convert())


def int8_file(network: keras.Model, size: int, calibration: Floats | None = None) -> bytes:
    """Return the network in int8, input and outputs included, for one picture of `size` pixels a side.

    A quantization-aware network carries its ranges. A float one takes them from the normalised pictures in
    `calibration`, n x size x size x 3.
    """
    converter = converter_of(network, size)
    converter.inference_input_type = tf.int8
    converter.inference_output_type = tf.int8
    if calibration is None:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        return bytes(converter.convert())
    pictures = np.array(calibration)
    pictures[0, 0, :2, 0] = INPUT_RANGE  # With both extremes seen, the input's scale is that of a byte.
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    return to_int8(converter, pictures)


def to_int8(converter: tf.lite.TFLiteConverter, pictures: Floats) -> bytes:
    """Convert with post-training quantization, whose ranges come from `pictures`, n x side x side x 3."""
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([picture[None]] for picture in pictures)
    return bytes(converter.convert())


def converter_of(network: keras.Model, size: int) -> tf.lite.TFLiteConverter:
    """Return a converter for the network. It goes through a concrete function, which keeps the outputs' names."""
    run = tf.function(lambda image: network(image, training=False), autograph=False)
    concrete = run.get_concrete_function(tf.TensorSpec((1, size, size, 3), name="image"))
    return tf.lite.TFLiteConverter.from_concrete_functions([concrete], network)
