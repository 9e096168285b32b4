"""Learn from labels: ages and genders, who is who across the years, and who is related."""

import tensorflow as tf
import tf_keras as keras

from training.augment import Augmenter
from training.batches import LabelledBatches
from training.branch import split_weights
from training.crops import Corpus
from training.loop import Loop, Losses
from training.losses import Outputs, age_losses, contrastive_loss, cosine_distance, gender_loss, group_losses
from training.precision import trained_as_copy, working_copy
from training.recipe import Run


def tune(network: keras.Model, corpus: Corpus, augment: Augmenter, run: Run, stage: str) -> None:
    """A few thousand people cannot teach recognition, so `keep` holds the identity output near to what it was."""
    paired = bool(run.recipe.stage(stage).trunk)
    if not (batches := LabelledBatches(corpus, augment, paired)):
        return
    before = working_copy(keras.Model(network.input, network.output["identity"])) if paired else None
    with trained_as_copy(with_features(network)) as model:

        def losses(_: tf.Tensor, faces: tf.Tensor, ages: tf.Tensor, males: tf.Tensor, *bonds: tf.Tensor) -> Losses:
            found, pairs = model(faces), bonds[0].shape[0]
            parts = label_losses(found, ages, males)
            if before:
                parts["keep"] = cosine_distance(found["identity"], tf.stop_gradient(before(faces)))
                parts["identity"] = contrastive_loss(found["identity"][:pairs], bonds[0], sharpness=24, margin=0.1)
                parts["kinship"] = contrastive_loss(found["kinship"][:pairs], bonds[1], sharpness=10)
            return parts

        Loop(run, stage, *split_weights(model)).run(batches, losses)


def with_features(network: keras.Model) -> keras.Model:
    """With one more output: what the branch's last layers read."""
    features = keras.layers.Flatten()(network.get_layer("branch_relu").input)
    return keras.Model(network.input, network.output | {"features": features})


def label_losses(found: Outputs, ages: tf.Tensor, males: tf.Tensor) -> Losses:
    gender = gender_loss(found["gender"][:, 0], males)
    return age_losses(found["age"], ages) | group_losses(found["features"], ages) | {"gender": gender}
