"""The losses of every stage. An unknown label is NaN, and costs nothing."""

from functools import partial

import numpy as np
import tensorflow as tf

Outputs = dict[str, tf.Tensor]

AGE_GROUPS = np.array([0, 4, 8, 13, 20, 30, 40, 50, 60, 70, 200], np.float32)  # These are their edges, in years.
OVERLAP = 2  # Each group reaches this many years beyond its edges.
NEAR = 0.75  # The cosine of two faces of one age group should be over this.
FAR = 0.25  # That of two faces from different groups should be under this.
# An exact age is taught as a bell whose deviation is this many years, plus this share of the age.
BELL_YEARS = 0.6
BELL_SHARE = 0.04
GENDER_SMOOTHING = 0.01  # About this share of the labels is wrong.
OWNERS_AMONG_THINGS = 0.01  # About this share of the crops from photos of pets and things shows a person.
MISTAKES_AMONG_FACES = 0.002  # About this share of the faces is the detector's mistake.
EMBEDDING_SHARES = {"identity": 1, "kinship": 0.3}  # Identity holds most of what kinship needs.
# The other bare factors below balance the losses, so that a recipe's weights can be near one.


def cosine_distance(found: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    """Return one minus the mean cosine of two batches of vectors."""
    found = tf.math.l2_normalize(found, axis=-1)
    wanted = tf.math.l2_normalize(wanted, axis=-1)
    return 1 - tf.reduce_mean(tf.reduce_sum(found * wanted, axis=-1))


def relative_error(found: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    """Return the squared error as a share of the square of what is wanted."""
    return tf.nn.l2_loss(found - wanted) / tf.nn.l2_loss(wanted)


def anchor_loss(found: Outputs, anchors: Outputs) -> tf.Tensor:
    """Return the squared error of both embeddings. Its best answer to a face that shows little is a short vector."""
    return tf.add_n([share * relative_error(found[name], anchors[name]) for name, share in EMBEDDING_SHARES.items()])


def imitation(found: Outputs, wanted: Outputs) -> dict[str, tf.Tensor]:
    """Measure how far one face network's outputs are from another's. An embedding's length tells a face's quality."""
    embeddings = {
        name: share * (cosine_distance(found[name], wanted[name]) + 0.1 * relative_error(found[name], wanted[name]))
        for name, share in EMBEDDING_SHARES.items()
    }
    ages = tf.nn.softmax(wanted["age"])
    log_ages = tf.nn.log_softmax(wanted["age"])
    cumulative_error = _cumulative(found["age"]) - _cumulative(wanted["age"])
    losses = embeddings | {
        "age": 0.2 * tf.reduce_mean(tf.reduce_sum(ages * (log_ages - tf.nn.log_softmax(found["age"])), axis=1)),
        "ordinal": 0.05 * tf.reduce_mean(tf.reduce_sum(cumulative_error**2, axis=1)),
    }
    for name in ("gender", "human"):
        if name in found and name in wanted:
            losses[name] = 0.3 * tf.reduce_mean(binary_divergence(found[name], wanted[name]))
    return losses


def binary_divergence(found: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    """Return the Kullback-Leibler divergence of each chance from the one that is wanted. Both are given as logits."""
    entropy = partial(tf.nn.sigmoid_cross_entropy_with_logits, tf.sigmoid(wanted))
    return entropy(found) - entropy(wanted)


def age_losses(logits: tf.Tensor, bounds: tf.Tensor) -> dict[str, tf.Tensor]:
    """Judge distributions over years by `bounds`, n x 2: the youngest and the oldest that each face may be.

    An exact age is a bell that widens with age, and the distribution should match it. For an age group, any
    distribution within the group will do. The ordinal part makes a far miss cost more than a near one.
    """
    years = tf.range(logits.shape[-1], dtype=tf.float32)
    youngest, oldest = tf.split(tf.minimum(_known(bounds), years[-1]), 2, axis=1)
    nearest = tf.minimum(tf.maximum(years, youngest), oldest)
    log_bell = -(((years - nearest) / (BELL_YEARS + BELL_SHARE * nearest)) ** 2) / 2
    for_exact_age = tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(log_bell), logits)
    for_age_group = -tf.reduce_logsumexp(tf.nn.log_softmax(logits) + log_bell, axis=1)
    likelihood = tf.where((youngest == oldest)[:, 0], for_exact_age, for_age_group)

    cumulative = _cumulative(logits)
    misplaced = tf.where(years < youngest, cumulative, tf.where(years >= oldest, 1 - cumulative, 0))
    return {
        "age": _mean_where_known(likelihood, bounds[:, 0]),
        "ordinal": 0.3 * _mean_where_known(tf.reduce_sum(misplaced**2, axis=1), bounds[:, 0]),
    }


def _cumulative(logits: tf.Tensor) -> tf.Tensor:
    return tf.cumsum(tf.nn.softmax(logits), axis=1)


def group_losses(features: tf.Tensor, ages: tf.Tensor) -> dict[str, tf.Tensor]:
    """Group-aware learning (Liu, Lu, Feng and Zhou, 2017): near within an age group, and far between groups.

    The groups overlap, so that a birthday does not part two faces. A face's hard pairs are its worst of each kind.
    """
    members = (ages[:, None] >= AGE_GROUPS[:-1] - OVERLAP) & (ages[:, None] < AGE_GROUPS[1:] + OVERLAP)
    shared = tf.reduce_any(members[:, None] & members, axis=-1)
    known = tf.reduce_any(members, axis=-1)
    cosines = _cosines(features)
    within = tf.where(shared, tf.nn.relu(NEAR - cosines), 0)
    between = tf.where(~shared & known[:, None] & known, tf.nn.relu(cosines - FAR), 0)
    return {
        "groups": _mean_where_known(tf.reduce_mean(within + between, axis=1), ages),
        "hard_pairs": _mean_where_known(tf.reduce_max(within, axis=1) + tf.reduce_max(between, axis=1), ages) / 2,
    }


def contrastive_loss(vectors: tf.Tensor, bonds: tf.Tensor, sharpness: float, margin: float = 0) -> tf.Tensor:
    """Ask each face to be nearer to its matches than to all its strangers, the nearest stranger above all.

    `bonds` is n x n, with 1 for a match and -1 for strangers. `margin` is the lead that a match needs, as a cosine.
    """
    cosines = _cosines(vectors)
    strangers = tf.reduce_logsumexp(tf.where(bonds < 0, sharpness * cosines, -1e4), axis=1, keepdims=True)
    losses = tf.nn.softplus(strangers - sharpness * (cosines - margin))
    return _mean_where_known(losses, tf.where(bonds > 0, 1.0, np.nan))


def _cosines(vectors: tf.Tensor) -> tf.Tensor:
    vectors = tf.math.l2_normalize(vectors, axis=1)
    return tf.matmul(vectors, vectors, transpose_b=True)


def gender_loss(logits: tf.Tensor, males: tf.Tensor) -> tf.Tensor:
    """Return the cross-entropy. Labels are smoothed, as some are wrong and an unbounded logit wastes int8's range."""
    smoothed = GENDER_SMOOTHING / 2 + (1 - GENDER_SMOOTHING) * _known(males)
    return 1.5 * _mean_where_known(tf.nn.sigmoid_cross_entropy_with_logits(smoothed, logits), males)


def human_loss(logits: tf.Tensor, human: tf.Tensor) -> tf.Tensor:
    """Judge whether each crop is a human face. Some photos of pets show their owners, so no one error costs much."""
    chance_of_label = tf.sigmoid(logits * (2 * human - 1))
    forgiven = tf.where(human == 0, OWNERS_AMONG_THINGS, MISTAKES_AMONG_FACES)
    # The small cost of a large logit keeps it within what int8 can tell apart.
    losses = -tf.math.log(forgiven + (1 - forgiven) * chance_of_label) + 1e-4 * logits**2
    return tf.reduce_mean(losses)


def _known(labels: tf.Tensor) -> tf.Tensor:
    """Replace NaN, which stands for an unknown label and would spread through the gradients."""
    return tf.where(tf.math.is_nan(labels), 0.0, labels)


def _mean_where_known(losses: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    known = tf.cast(~tf.math.is_nan(labels), tf.float32)
    return tf.reduce_sum(losses * known) / tf.maximum(tf.reduce_sum(known), 1)
