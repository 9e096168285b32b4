"""From Keras to TFLite."""

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from export.quantize import INPUT_RANGE


def float_file(network: keras.Model, size: int) -> bytes:
    return bytes(converter_of(network, size).convert())


def int8_file(network: keras.Model, size: int, calibration: Floats | None = None) -> bytes:
    """A quantization-aware network carries its ranges; a float one takes them from `calibration`."""
    converter = converter_of(network, size)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    if calibration is not None:
        pictures = np.array(calibration)
        pictures[0, 0, :2, 0] = INPUT_RANGE
        converter.representative_dataset = lambda: ([picture[None]] for picture in pictures)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    return bytes(converter.convert())


def converter_of(network: keras.Model, size: int) -> tf.lite.TFLiteConverter:
    """Through a concrete function, which keeps the outputs' names."""
    run = tf.function(lambda image: network(image, training=False), autograph=False)
    concrete = run.get_concrete_function(tf.TensorSpec((1, size, size, 3), name="image"))
    return tf.lite.TFLiteConverter.from_concrete_functions([concrete], network)
