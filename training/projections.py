"""The identity and kinship outputs: linear maps of the trunk's embedding.

Each plays down the directions in which a matching pair differs. For one person those are age, pose and light;
for relatives also sex and whatever is not inherited. Neither sees what strangers of one age have in common, or
all babies would look like one person.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import scipy.linalg
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats, unit
from training.crops import Corpus, Crop
from training.pairs import Pairs, related_pairs, same_person_pairs
from training.predict import predict

# The size of each, and how much its better directions are stressed: relatives share only some of a face.
OUTPUTS = {"identity": (256, 0), "kinship": (192, 1)}
CAUTIONS = (1000, 10, 3, 1, 0.3, 0.1)  # how little the pairs are believed; the held-out people choose
AGE_BANDS, BAND_FACES = (0, 2, 6, 14, 30, 55, 200), 400
COHORT_FACES, CEILING = 1500, 1.6
FACES_EACH = 5
ENOUGH = 2000  # pairs, to refit


def fit_projections(network: keras.Model, corpus: Corpus, seed: int) -> keras.Model:
    """Add them to a network. One that has them keeps them, unless there are pairs enough to do better."""
    source, outputs = network.get_layer("branch_embedding").input, dict(network.output)
    train, held_out = _people(corpus.train) or corpus.train, _people(corpus.held_out)
    pairs = {name: (_pairs(name, train, corpus), _pairs(name, held_out, corpus)) for name in OUTPUTS}
    pairs = {name: both for name, both in pairs.items() if name not in outputs or len(both[0].matching) >= ENOUGH}
    if not pairs:
        return network
    probe = keras.Model(network.input, {"features": source})
    features, held = _embed(probe, train), _embed(probe, held_out)
    centre = features.mean(axis=0)
    bands = np.array([np.zeros_like(centre), *(_embed(probe, band).mean(axis=0) - centre for band in _bands(corpus))])
    for name, (train_pairs, held_pairs) in pairs.items():
        kept = [network.get_layer(f"{name}_projection").get_weights()[0][0, 0]] if name in outputs else []
        start = kept[0] if kept else np.eye(len(centre))
        blind = start @ scipy.linalg.null_space(bands @ start)
        ageless = unit((features - centre) @ blind)
        kernels = kept + [blind @ fit_projection(ageless, train_pairs, *OUTPUTS[name], each) for each in CAUTIONS]
        kernel = max(kernels, key=lambda kernel: held_pairs.auc((held - centre) @ kernel))
        kernel = kernel @ random_turn(kernel.shape[1], seed)
        kernel /= ((features - centre) @ kernel).std()
        outputs[name] = projection(name, source, kernel, -centre @ kernel)
    return keras.Model(network.input, outputs)


def level_identity(network: keras.Model, corpus: Corpus) -> None:
    """Damp the directions that stand out in any one data set: what strangers of one country have in common."""
    layer, probe = (
        network.get_layer("identity_projection"),
        keras.Model(network.input, {"identity": network.output["identity"]}),
    )
    turn = np.eye(layer.filters)
    for cohort in corpus.cohorts:
        strangers = list({crop.sample.home or place: crop for place, crop in enumerate(cohort)}.values())
        if len(strangers) >= COHORT_FACES:
            faces = [crop.pixels for crop in strangers[:: len(strangers) // COHORT_FACES]]
            vectors = unit(predict(probe, faces)["identity"] @ turn)
            powers, directions = np.linalg.eigh(vectors.T @ vectors)
            ceiling = CEILING * np.median(
                np.repeat(powers, np.rint(powers).astype(int))
            )  # the usual power of a direction
            turn = turn @ (directions / np.sqrt(np.maximum(powers / ceiling, 1))) @ directions.T
    layer.set_weights([weights @ turn for weights in layer.get_weights()])


def projection(name: str, source: tf.Tensor, kernel: Floats, bias: Floats) -> tf.Tensor:
    layer = keras.layers.Conv2D(len(bias), 1, weights=[kernel[None, None], bias], name=f"{name}_projection")
    return keras.layers.Flatten(name=name)(layer(source))


def random_turn(size: int, seed: int) -> Floats:
    """It evens out channels, which share one int8 scale, and changes no cosine."""
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size))).Q


def fit_projection(vectors: Floats, pairs: Pairs, size: int, stress: float, caution: float) -> Floats:
    """The directions in which faces vary most, against how much matching pairs vary in them."""
    differences = np.subtract(*vectors[pairs.matching.T], dtype=float)
    within, overall = differences.T @ differences, np.cov(vectors.T)
    rank = np.trace(overall) ** 2 / np.sum(overall**2)  # how many directions are really in use
    within = within * rank / max(np.trace(within), 1e-9) + caution * np.eye(len(within))
    ratios, directions = scipy.linalg.eigh(overall, within)
    stressed: Floats = (directions * ratios**stress)[:, -size:]
    return stressed


def _people(crops: list[Crop]) -> list[Crop]:
    """A few faces of each."""
    faces = defaultdict(list)
    for crop in crops:
        faces[crop.sample.person].append(crop)
    return [crop for person, each in faces.items() if person for crop in each[:: math.ceil(len(each) / FACES_EACH)]]


def _bands(corpus: Corpus) -> Iterator[list[Crop]]:
    """Faces of each age band that has enough. The projections are blind to their means."""
    for youngest, oldest in pairwise(AGE_BANDS):
        band = [crop for crop in corpus.train if crop.sample.age is not None and youngest <= crop.sample.age < oldest]
        if len(band) >= BAND_FACES // 2:
            yield band[:: max(len(band) // BAND_FACES, 1)]


def _pairs(name: str, crops: list[Crop], corpus: Corpus) -> Pairs:
    samples = [crop.sample for crop in crops]
    return same_person_pairs(samples) if name == "identity" else related_pairs(samples, corpus.relations)


def _embed(probe: keras.Model, crops: list[Crop]) -> Floats:
    return predict(probe, [crop.pixels for crop in crops])["features"][:, 0, 0]
