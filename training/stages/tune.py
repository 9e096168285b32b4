"""Learn from labels: ages and genders, who is who across the years, and who is related."""

import tensorflow as tf
import tf_keras as keras

from training.data.augment import Augmenter
from training.data.batches import LabelledBatch, LabelledBatches
from training.data.crops import Corpus
from training.engine.loop import Loop, Losses
from training.engine.losses import Outputs, age_losses, anchor_loss, contrastive_loss, gender_loss, group_losses
from training.engine.precision import trained_as_copy
from training.network.branch import split_weights
from training.recipe import Run
from training.stages.anchors import own_anchors
from training.stages.human import without_human

# These are inverse temperatures of the contrastive losses. Relatives are far less alike than one person's photos.
IDENTITY_SHARPNESS = 24
KINSHIP_SHARPNESS = 10
IDENTITY_MARGIN = 0.1


def tune(network: keras.Model, corpus: Corpus, augment: Augmenter, run: Run, stage: str) -> keras.Model:
    """Return the network after one stage of learning from labels.

    A few thousand people cannot teach recognition. So where the trunk learns too, the loss `keep` holds identity and
    kinship to what they were.
    """
    schedule = run.recipe.stage(stage)
    anchors = None
    if schedule.trunk:
        network = without_human(network)
        anchors = own_anchors(network, corpus)
    if not (batches := LabelledBatches(corpus, augment, anchors)):
        return network

    with trained_as_copy(with_features(network), frozen=_finer_layers(network, schedule.finest)) as model:

        def losses(_: tf.Tensor, *columns: tf.Tensor) -> Losses:
            batch = LabelledBatch(*columns)
            found = model(batch.faces)
            parts = label_losses(found, batch.age_bounds, batch.males)
            if anchors:
                paired = batch.same_person.shape[0]
                parts["keep"] = anchor_loss(found, batch._asdict())
                parts["identity"] = contrastive_loss(
                    found["identity"][:paired], batch.same_person, IDENTITY_SHARPNESS, IDENTITY_MARGIN
                )
                parts["kinship"] = contrastive_loss(found["kinship"][:paired], batch.related, KINSHIP_SHARPNESS)
            return parts

        Loop(run, stage, *split_weights(model)).run(batches, losses)
    return network


def with_features(network: keras.Model) -> keras.Model:
    """Return the network with one more output, `features`: what the branch's last layers read."""
    features = keras.layers.Flatten()(network.get_layer("branch_relu").input)
    return keras.Model(network.input, network.output | {"features": features})


def label_losses(found: Outputs, age_bounds: tf.Tensor, males: tf.Tensor) -> Losses:
    """Return the losses on age and gender. `found` comes from a network `with_features`."""
    exact_ages = tf.where(age_bounds[:, 0] == age_bounds[:, 1], age_bounds[:, 0], float("nan"))
    gender = gender_loss(found["gender"][:, 0], males)
    return age_losses(found["age"], age_bounds) | group_losses(found["features"], exact_ages) | {"gender": gender}


def _finer_layers(network: keras.Model, side: int) -> set[str]:
    """Return the names of the trunk's layers whose output is more than `side` pixels wide."""
    return {
        layer.name
        for layer in network.layers
        if layer.weights and not layer.name.startswith("branch_") and layer.output.shape[1] > side
    }
