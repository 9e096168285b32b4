"""A GPU trains in bfloat16. Networks are built and kept in float32, and losses are reckoned in it."""

from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf
import tf_keras as keras

from training.workers import has_gpu


def working_copy(network: keras.Model) -> keras.Model:
    policy = "mixed_bfloat16" if has_gpu() else "float32"
    copy = keras.models.clone_model(
        network, clone_function=lambda layer: type(layer).from_config(layer.get_config() | {"dtype": policy})
    )
    copy.set_weights(network.get_weights())
    return keras.Model(copy.input, tf.nest.map_structure(lambda x: tf.cast(x, tf.float32), copy.output))


@contextmanager
def trained_as_copy(network: keras.Model) -> Iterator[keras.Model]:
    """What the working copy learns goes back into `network`."""
    yield (copy := working_copy(network))
    for layer in network.layers:
        layer.set_weights(copy.get_layer(layer.name).get_weights())
