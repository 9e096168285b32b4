"""Learn from labels: ages and genders, who is who across the years, and who is related."""

import tensorflow as tf
import tf_keras as keras

from training.augment import Augmenter
from training.batches import LabelledBatches
from training.branch import split_weights
from training.crops import Corpus
from training.loop import Loop, Losses
from training.losses import age_losses, contrastive_loss, cosine_distance, gender_loss, group_losses
from training.precision import trained_as_copy, working_copy
from training.recipe import Run


def tune(network: keras.Model, corpus: Corpus, augment: Augmenter, run: Run) -> None:
    """A few thousand people cannot teach recognition, so `keep` holds the identity output near to what it was."""
    paired = bool(run.recipe.stage("tune").trunk) and "identity" in network.output
    if not (batches := LabelledBatches(corpus, augment, paired)):
        return
    before = working_copy(keras.Model(network.input, network.output["identity"])) if paired else None
    features = network.get_layer("branch_relu").input
    with trained_as_copy(keras.Model(network.input, network.output | {"features": features})) as model:

        def losses(_: tf.Tensor, faces: tf.Tensor, ages: tf.Tensor, males: tf.Tensor, *bonds: tf.Tensor) -> Losses:
            found, pairs = model(faces), bonds[0].shape[0]
            parts = age_losses(found["age"], ages) | group_losses(found["features"][pairs:, 0, 0], ages[pairs:])
            parts["gender"] = gender_loss(found["gender"][:, 0], males)
            if before:
                parts["keep"] = cosine_distance(found["identity"], tf.stop_gradient(before(faces)))
                parts["identity"] = contrastive_loss(found["identity"][:pairs], bonds[0], sharpness=24, margin=0.1)
                parts["kinship"] = contrastive_loss(found["kinship"][:pairs], bonds[1], sharpness=10)
            return parts

        Loop(run, "tune", *split_weights(model)).run(batches, losses)
