"""The losses of every stage."""

import tensorflow as tf


def cosine_distance(found: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    found, wanted = (tf.math.l2_normalize(tf.cast(x, tf.float32), axis=-1) for x in (found, wanted))
    return 1 - tf.reduce_mean(tf.reduce_sum(found * wanted, axis=-1))


def relative_error(found: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    error, size = (tf.nn.l2_loss(tf.cast(x, tf.float32)) for x in (found - wanted, wanted))
    return error / size
