"""The losses of every stage."""

import tensorflow as tf


def cosine_distance(found: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    found, wanted = (tf.math.l2_normalize(tf.cast(x, tf.float32), axis=-1) for x in (found, wanted))
    return 1 - tf.reduce_mean(tf.reduce_sum(found * wanted, axis=-1))


def relative_error(found: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    found, wanted = (tf.cast(x, tf.float32) for x in (found, wanted))
    return tf.nn.l2_loss(found - wanted) / tf.nn.l2_loss(wanted)


def age_losses(logits: tf.Tensor, ages: tf.Tensor) -> dict[str, tf.Tensor]:
    """A label is a bell that widens with age. The ordinal part makes a far miss cost more than a near one."""
    years = tf.range(logits.shape[-1], dtype=tf.float32)
    labels = tf.minimum(_known(ages), years[-1])[:, None]
    bell = tf.nn.softmax(-(((years - labels) / (0.6 + 0.04 * labels)) ** 2) / 2)
    ordinal = tf.reduce_sum((tf.cumsum(tf.nn.softmax(logits), axis=1) - tf.cast(years >= labels, tf.float32)) ** 2, 1)
    return {
        "age": _mean_where_known(tf.nn.softmax_cross_entropy_with_logits(bell, logits), ages),
        "ordinal": 0.3 * _mean_where_known(ordinal, ages),
    }


def gender_loss(logits: tf.Tensor, males: tf.Tensor) -> tf.Tensor:
    """Labels are softened, because some are wrong and an unbounded logit wastes int8's range."""
    return 1.5 * _mean_where_known(tf.nn.sigmoid_cross_entropy_with_logits(0.005 + 0.99 * _known(males), logits), males)


def _known(labels: tf.Tensor) -> tf.Tensor:
    return tf.where(tf.math.is_nan(labels), 0.0, labels)


def _mean_where_known(losses: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    known = tf.cast(~tf.math.is_nan(labels), tf.float32)
    return tf.reduce_sum(losses * known) / tf.maximum(tf.reduce_sum(known), 1)
