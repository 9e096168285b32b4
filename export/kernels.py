"""Rewrite a network, without changing what it computes, so that XNNPACK has a fast kernel for every layer."""

import math

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats

# XNNPACK's depthwise kernels go up to this many taps. Beyond that it runs each channel as a convolution of its own,
# and one such layer takes a quarter of the fast tier's time.
MAX_DEPTHWISE_TAPS = 25


def with_small_kernels(network: keras.Model, pictures: Floats) -> keras.Model:
    """Return the network with each depthwise layer that pools a whole picture doing so in bands of a few rows.

    `pictures` are typical inputs, normalised.
    """
    if not any(map(_pools_with_large_kernel, network.layers)):
        return network
    entrance = keras.Input(network.input_shape[1:], name=network.input.name)
    copies = {network.input.ref(): entrance}
    for layer in network.layers[1:]:
        inputs = tf.nest.map_structure(lambda tensor: copies[tensor.ref()], layer.input)
        if _pools_with_large_kernel(layer):
            mean_input = keras.Model(network.input, layer.input).predict(pictures, verbose=0).mean(axis=0)
            copies[layer.output.ref()] = _pool_in_bands(layer, inputs, mean_input)
        else:
            copy = type(layer).from_config(layer.get_config())
            copies[layer.output.ref()] = copy(inputs)
            copy.set_weights(layer.get_weights())
    return keras.Model(entrance, tf.nest.map_structure(lambda tensor: copies[tensor.ref()], network.output))


def _pools_with_large_kernel(layer: keras.layers.Layer) -> bool:
    return (
        isinstance(layer, keras.layers.DepthwiseConv2D)
        and math.prod(layer.kernel_size) > MAX_DEPTHWISE_TAPS
        and tuple(layer.output.shape[1:3]) == (1, 1)
        and layer.activation is keras.activations.linear
    )


def _pool_in_bands(layer: keras.layers.DepthwiseConv2D, picture: tf.Tensor, mean_picture: Floats) -> tf.Tensor:
    """Return the layer's output as the sum of its kernel's bands, each applied to its own rows of the picture."""
    kernel, bias = layer.get_weights()
    height, width = layer.kernel_size
    band_count = math.ceil(height / (MAX_DEPTHWISE_TAPS // width))
    mean_of_rows = (kernel[..., 0] * mean_picture).sum(axis=1)
    mean_of_band = (mean_of_rows.sum(axis=0) + bias) / band_count
    total = None
    for number, rows in enumerate(np.array_split(np.arange(height), band_count)):
        name = f"{layer.name}_band{number}"
        above, below = int(rows[0]), int(height - 1 - rows[-1])
        band = keras.layers.Cropping2D(((above, below), (0, 0)), name=f"{name}_rows")(picture)
        # Bands whose means cancel each other would waste int8's range, so their biases give all the same mean.
        weights = [kernel[rows], mean_of_band - mean_of_rows[rows].sum(axis=0)]
        pooled = keras.layers.DepthwiseConv2D((len(rows), width), weights=weights, name=name)
        total = pooled(band) if total is None else keras.layers.Add(name=f"{name}_sum")([total, pooled(band)])
    return total
