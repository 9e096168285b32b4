"""Ready a float network for int8."""

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.network.trunk import CONVOLUTIONS

SCALE_FREE = (keras.layers.MaxPool2D, keras.layers.ReLU, keras.layers.ZeroPadding2D)


def equalise(network: keras.Model, pictures: Floats) -> None:
    """Give the channels between two layers one size, as they share one int8 scale. The outputs do not change."""
    pairs = []
    for layer in filter(lambda layer: isinstance(layer, CONVOLUTIONS), network.layers):
        readers = [node.layer for node in layer.outbound_nodes]
        last = layer
        while len(readers) == 1 and isinstance(readers[0], SCALE_FREE):
            last = readers[0] if isinstance(readers[0], keras.layers.ReLU) else last
            readers = [node.layer for node in readers[0].outbound_nodes]
        if readers and all(isinstance(reader, CONVOLUTIONS) for reader in readers):
            pairs.append((layer, last, readers))
    peaks = keras.Model(network.input, [tf.reduce_max(tf.abs(last.output), axis=(1, 2)) for _, last, _ in pairs])
    for (layer, _, readers), peak in zip(pairs, peaks.predict(pictures, batch_size=4, verbose=0), strict=True):
        size = np.sqrt((peak**2).mean(axis=0))
        size = np.maximum(size, size.mean() / 5)
        kernel, bias = layer.get_weights()
        layer.set_weights([kernel / size.reshape(-1, kernel.shape[-1]), bias / size])
        for reader in readers:
            kernel, bias = reader.get_weights()
            reader.set_weights([kernel * size[:, None], bias])


def random_rotation(size: int, seed: int) -> Floats:
    """Return an orthogonal matrix. It evens out channels, which share one int8 scale, and changes no cosine."""
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size))).Q
