"""What the identity and kinship outputs should stay near while the trunk learns from labels."""

import tf_keras as keras

from training.data.batches import Anchors
from training.data.crops import Corpus
from training.data.lookalikes import looks_of_families
from training.engine.precision import inference_copy
from training.engine.predict import predict
from training.stages.projections import OUTPUTS


def own_anchors(network: keras.Model, corpus: Corpus) -> Anchors:
    """Return the network's present answers to the clean faces. It is then asked for them on augmented ones."""
    answers = predict(inference_copy(network), [crop.pixels for crop in corpus.train])
    looks = looks_of_families([crop.sample for crop in corpus.train], answers["identity"])
    return Anchors({name: answers[name] for name in OUTPUTS}, looks)
