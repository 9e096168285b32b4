"""Learn the output `human`, which tells a person's face from a dog, a toy or a pattern. The trunk is frozen."""

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from training.data.augment import Augmenter
from training.data.crops import Corpus
from training.data.things import ThingBatches
from training.engine.loop import Loop, Losses
from training.engine.losses import human_loss
from training.engine.precision import trained_as_copy
from training.network.branch import averaging_kernel, standardise, taps, trunk_tensors
from training.recipe import Run

PREFIX = "human_"  # The names of its layers start so.
WIDTH = 32  # With this many channels, it adds under a million multiply-adds.
STANDARDISING_CROPS = 64


def learn_human(network: keras.Model, corpus: Corpus, augment: Augmenter, run: Run) -> keras.Model:
    """Return the network with a newly trained output `human`."""
    if not corpus.non_faces:
        raise KinlensError(f"the recipe {run.recipe.name} has a stage `human`, so its sets must include `things`")
    keras.utils.set_random_seed(run.recipe.seed)
    batches = ThingBatches(corpus, augment)
    logit = _human_logit(network, batches(np.random.default_rng(run.recipe.seed), STANDARDISING_CROPS).crops)
    judge = keras.Model(network.input, {"human": logit})
    frozen = {layer.name for layer in judge.layers if not layer.name.startswith(PREFIX)}
    with trained_as_copy(judge, frozen) as model:

        def losses(_: tf.Tensor, crops: tf.Tensor, human: tf.Tensor) -> Losses:
            return {"human": human_loss(model(crops)["human"][:, 0], human)}

        Loop(run, "human", model.trainable_variables).run(batches, losses)
    return keras.Model(network.input, network.output | judge.output)


def without_human(network: keras.Model) -> keras.Model:
    """Return the network without that output, which is no longer right once the trunk has changed."""
    return keras.Model(network.input, {name: output for name, output in network.output.items() if name != "human"})


def _human_logit(network: keras.Model, probes: Floats) -> tf.Tensor:
    """Build the untrained layers. Fur shows in the middle of the trunk, so they read that as well as its end."""
    middle, late, embedding = taps(trunk_tensors(network))
    layers = keras.layers
    from_middle = layers.Conv2D(WIDTH, 1, strides=2, name=f"{PREFIX}middle")
    from_late = layers.Conv2D(WIDTH, 1, name=f"{PREFIX}late")
    from_embedding = layers.Conv2D(2 * WIDTH, 1, name=f"{PREFIX}embedding")

    x = layers.Add(name=f"{PREFIX}join")([from_middle(middle), from_late(late)])
    x = layers.ReLU(name=f"{PREFIX}joined")(x)
    x = layers.DepthwiseConv2D(
        3, padding="same", activation="relu", depthwise_initializer=averaging_kernel(3), name=f"{PREFIX}mix"
    )(x)
    x = layers.Conv2D(2 * WIDTH, 1, activation="relu", kernel_initializer="he_normal", name=f"{PREFIX}widen")(x)
    x = layers.DepthwiseConv2D(x.shape[1], depthwise_initializer=averaging_kernel(x.shape[1]), name=f"{PREFIX}pool")(x)
    x = layers.Add(name=f"{PREFIX}both")([x, from_embedding(embedding)])
    x = layers.Conv2D(1, 1, name=f"{PREFIX}logit")(layers.ReLU(name=f"{PREFIX}relu")(x))
    standardise([from_middle, from_late, from_embedding], network.input, probes)
    return layers.Flatten(name="human")(x)
