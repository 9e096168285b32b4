"""The identity and kinship outputs: linear maps of the trunk's embedding.

Each plays down the directions in which a matching pair differs. For one person those are age, pose and light;
for relatives also sex and whatever is not inherited. Neither sees what strangers of one age have in common, or
all babies would look like one person.
"""

import sys
from itertools import pairwise

import numpy as np
import scipy.linalg
import tf_keras as keras
from tqdm import tqdm

from edge_runtime.arrays import Floats, unit
from edge_runtime.inference.manifest import normalise
from training.crops import Corpus, Crop
from training.pairs import Pairs, related_pairs, same_person_pairs

# The size of each, and how much its better directions are stressed: relatives share only some of a face.
OUTPUTS = {"identity": (256, 0), "kinship": (192, 1)}
CAUTIONS = (1000, 10, 3, 1, 0.3, 0.1)  # how little the pairs are believed; the held-out people choose
AGE_BANDS, BAND_FACES = (0, 2, 6, 14, 30, 55, 200), 500
ENOUGH_TO_REFIT = 2000  # pairs


def add_projections(network: keras.Model, corpus: Corpus, seed: int) -> keras.Model:
    """A network that has them already keeps them, unless there are pairs enough to do better."""
    embedding = network.get_layer("branch_embedding").input
    train, held_out = ([crop for crop in crops if crop.sample.person] for crops in (corpus.train, corpus.held_out))
    train = train or corpus.train
    probe = keras.Model(network.input, embedding)
    vectors, held_vectors = _embed(probe, train), _embed(probe, held_out)
    outputs, centre = dict(network.output), vectors.mean(axis=0)
    blind = _blind_to_age(probe, corpus.train, centre)
    ageless = unit((vectors - centre) @ blind)
    for name, (size, stress) in OUTPUTS.items():
        pairs, held_pairs = (_pairs(name, crops, corpus) for crops in (train, held_out))
        if name in outputs and len(pairs.matching) < ENOUGH_TO_REFIT:
            continue
        kernels = [blind @ fit_projection(ageless, pairs, size, stress, caution) for caution in CAUTIONS]
        merits = [held_pairs.auc((held_vectors - centre) @ kernel) for kernel in kernels]
        print(
            f"{name}: held-out AUC by caution",
            dict(zip(CAUTIONS, np.round(merits, 4).tolist(), strict=True)),
            file=sys.stderr,
        )
        kernel = kernels[int(np.argmax(merits))]
        size = kernel.shape[1]  # a random turn evens out the channels, which share one int8 scale
        kernel = kernel @ np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size))).Q
        kernel /= ((vectors - centre) @ kernel).std()
        layer = keras.layers.Conv2D(size, 1, weights=[kernel[None, None], -centre @ kernel], name=f"{name}_projection")
        outputs[name] = keras.layers.Flatten(name=name)(layer(embedding))
    return keras.Model(network.input, outputs)


def fit_projection(vectors: Floats, pairs: Pairs, size: int, stress: float, caution: float) -> Floats:
    """The directions in which faces vary most, against how much matching pairs vary in them."""
    differences = np.subtract(*vectors[pairs.matching.T], dtype=float)
    within, overall = differences.T @ differences, np.cov(vectors.T)
    rank = np.trace(overall) ** 2 / np.sum(overall**2)  # how many directions are really in use
    within = within * rank / max(np.trace(within), 1e-9) + caution * np.eye(len(within))
    ratios, directions = scipy.linalg.eigh(overall, within)
    stressed: Floats = (directions * ratios**stress)[:, -size:]
    return stressed


def _blind_to_age(probe: keras.Model, crops: list[Crop], centre: Floats) -> Floats:
    """A basis of the embedding without the mean face of each age band."""
    means = [np.zeros_like(centre)]
    for youngest, oldest in pairwise(AGE_BANDS):
        band = [crop for crop in crops if crop.sample.age is not None and youngest <= crop.sample.age < oldest]
        if len(band) >= BAND_FACES // 2:
            means.append(_embed(probe, band[:: max(len(band) // BAND_FACES, 1)]).mean(axis=0) - centre)
    basis: Floats = scipy.linalg.null_space(np.array(means))
    return basis


def _pairs(name: str, crops: list[Crop], corpus: Corpus) -> Pairs:
    samples = [crop.sample for crop in crops]
    return same_person_pairs(samples) if name == "identity" else related_pairs(samples, corpus.relations)


def _embed(probe: keras.Model, crops: list[Crop]) -> Floats:
    batches = [np.zeros((0, *probe.output.shape[1:]), np.float32)]
    for start in tqdm(range(0, len(crops), 32), "embedding", disable=None):
        batches.append(
            probe.predict_on_batch(normalise(np.stack([c.pixels[..., :3] for c in crops[start : start + 32]])))
        )
    return np.concatenate(batches)[:, 0, 0]
