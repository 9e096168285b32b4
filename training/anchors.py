"""What the identity and kinship outputs should stay near while the trunk learns from labels."""

from dataclasses import dataclass

import tf_keras as keras

from edge_runtime.arrays import Floats
from training.crops import Corpus
from training.lookalikes import looks_of_families
from training.precision import inference_copy
from training.predict import predict
from training.projections import OUTPUTS


@dataclass(frozen=True)
class Anchors:
    vectors: dict[str, Floats]  # For each output, one row for each face of `Corpus.train`.
    family_looks: dict[str, str]


def own_anchors(network: keras.Model, corpus: Corpus) -> Anchors:
    """Return the network's present answers to the clean faces. It is then asked for them on augmented ones."""
    answers = predict(inference_copy(network), [crop.pixels for crop in corpus.train])
    looks = looks_of_families([crop.sample for crop in corpus.train], answers["identity"])
    return Anchors({name: answers[name] for name in OUTPUTS}, looks)
