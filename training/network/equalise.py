"""Ready a float network for int8."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.network.trunk import CONVOLUTIONS

# A channel's size is this power mean of its peaks. By a plain mean, one that seldom fires would be scaled up until
# its rare values took all of int8's range.
PEAK_POWER = 8
MAX_GAIN = 3  # No channel's weights end up more than this many times as large as the usual channel's.
# A factor on the input of these layers comes out as the same factor on their output.
SCALE_FREE = (keras.layers.MaxPool2D, keras.layers.ReLU, keras.layers.ZeroPadding2D)


class Link(NamedTuple):
    """A convolution whose output only other convolutions read, so that they can undo any scale of its channels."""

    writer: keras.layers.Layer
    rounded: tf.Tensor  # Its output as int8 holds it: after the ReLU, if there is one.
    readers: list[keras.layers.Layer]


def equalise(network: keras.Model, pictures: Floats) -> None:
    """Give the channels between two layers one size, as they share one int8 scale. The outputs do not change."""
    writers = (layer for layer in network.layers if isinstance(layer, CONVOLUTIONS))
    links = [link for writer in writers if (link := _link_from(writer, network))]
    probe = keras.Model(network.input, [tf.reduce_max(tf.abs(link.rounded), axis=(1, 2)) for link in links])
    for link, peaks in zip(links, probe.predict(pictures, batch_size=4, verbose=0), strict=True):
        sizes = (peaks.astype(float) ** PEAK_POWER).mean(axis=0) ** (1 / PEAK_POWER)
        kernel, bias = link.writer.get_weights()
        sizes = _with_bounded_gain(sizes, np.linalg.norm(kernel.reshape(-1, len(bias)), axis=0))
        # The usual peak stays one, because further training sizes the steps of a bias by that.
        sizes *= np.sqrt(np.mean((peaks / sizes) ** 2))
        link.writer.set_weights([kernel / sizes.reshape(-1, kernel.shape[-1]), bias / sizes])
        for reader in link.readers:
            kernel, bias = reader.get_weights()
            reader.set_weights([kernel * sizes[:, None], bias])


def _with_bounded_gain(sizes: Floats, weight_norms: Floats) -> Floats:
    """Raise the sizes of dead and nearly dead channels, so that dividing by them leaves no huge weights.

    Such a channel would swamp the rest as soon as further training, or an unusual picture, woke it.
    """
    alive = sizes > 0
    usual_gain = np.median(weight_norms[alive] / sizes[alive])
    bounded: Floats = np.maximum(sizes, weight_norms / (MAX_GAIN * usual_gain))
    return np.where(bounded > 0, bounded, 1)


def _link_from(writer: keras.layers.Layer, network: keras.Model) -> Link | None:
    own_layers = set(network.layers)  # A layer's readers also include those of other networks that share it.

    def readers_of(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
        return [node.layer for node in layer.outbound_nodes if node.layer in own_layers]

    rounded = writer.output
    readers = readers_of(writer)
    while len(readers) == 1 and isinstance(readers[0], SCALE_FREE):
        if isinstance(readers[0], keras.layers.ReLU):
            rounded = readers[0].output
        readers = readers_of(readers[0])
    is_link = readers and all(isinstance(reader, CONVOLUTIONS) for reader in readers)
    return Link(writer, rounded, readers) if is_link else None


def random_rotation(size: int, seed: int) -> Floats:
    """Return an orthogonal matrix. It evens out channels, which share one int8 scale, and changes no cosine."""
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size))).Q
