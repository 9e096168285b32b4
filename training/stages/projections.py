"""The identity and kinship outputs: linear maps of a recogniser's features, fitted in closed form.

Each plays down the directions in which a matching pair differs. For one person those are age, pose and light; for
relatives also sex and whatever is not inherited. Both play down what a cohort of look-alike strangers has in common,
or all babies would be one person and everyone from one country a family.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.linalg
import tensorflow as tf
import tf_keras as keras
from sklearn.linear_model import RidgeCV

from edge_runtime.arrays import Floats, Indices, unit
from training.data.crops import Corpus, Crop
from training.data.datasets import Relation, Sample
from training.data.lookalikes import cohorts, lookalike_populations
from training.data.pairs import Pairs, pair_cosines, related_pairs, same_person_pairs
from training.engine.precision import inference_copy
from training.engine.predict import predict
from training.network.branch import embedding_of
from training.network.equalise import random_rotation


class Output(NamedTuple):
    """How one embedding is fitted."""

    size: int
    stress: float  # The better directions are stressed by this power of their worth: relatives share only some.
    false_accept_rates: tuple[float, ...]  # It is judged where these shares of strangers pass.


OUTPUTS = {
    "identity": Output(size=256, stress=0, false_accept_rates=(0.003, 0.01, 0.03)),
    "kinship": Output(size=192, stress=0.35, false_accept_rates=(0.15, 0.27, 0.4)),
}
# The larger, the less the training faces are believed. Held-out ones choose.
REGULARISATIONS = (1000, 10, 3, 1, 0.6, 0.3)
COHORT_WEIGHT = 6  # What a cohort shares is this many times as unwanted as what a matching pair differs in.
MIN_COHORT = 30  # With fewer strangers, a cohort's mean is mostly their own looks.
MAX_COHORT = 150
FACES_PER_PERSON = 6
MIN_PAIRS_TO_REFIT = 2000  # With fewer, a network keeps the projections that it has.


@dataclass(frozen=True)
class Described:
    """Some faces, and a row of a recogniser's features for each."""

    samples: list[Sample]
    features: Floats


class LinearMap(NamedTuple):
    """A kernel, features x size, and a bias."""

    kernel: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        """Map each row of features."""
        return features @ self.kernel + self.bias


def fit_projections(network: keras.Model, corpus: Corpus, seed: int) -> keras.Model:
    """Return the network with both outputs. One that it has is fitted again only if there are pairs enough."""
    source = embedding_of(network)
    outputs = dict(network.output)
    samples = [crop.sample for crop in corpus.train]
    wanted = [
        name
        for name in OUTPUTS
        if name not in outputs or len(_pairs(name, samples, corpus.relations).matching) >= MIN_PAIRS_TO_REFIT
    ]
    if not wanted:
        return network
    probe = inference_copy(keras.Model(network.input, {"features": source}))

    def describe(crops: list[Crop]) -> Described:
        crops = representative_crops(crops)
        features = predict(probe, [crop.pixels for crop in crops])["features"][:, 0, 0]
        return Described([crop.sample for crop in crops], features)

    train, held_out = describe(corpus.train), describe(corpus.held_out)
    for name in wanted:
        present = network.get_layer(f"{name}_projection").get_weights()[0][0, 0] if name in outputs else None
        outputs[name] = projection(name, source, *fit_map(name, train, held_out, corpus.relations, seed, present))
    return keras.Model(network.input, outputs)


def fit_map(
    name: str,
    train: Described,
    held_out: Described,
    relations: list[Relation],
    seed: int,
    present: Floats | None = None,
) -> LinearMap:
    """Fit the output `name`, whose values get a variance of one.

    The `present` kernel is refined. It is replaced only where there are look-alike strangers to judge a new one by,
    because it damps what they share.
    """
    populations = lookalike_populations(held_out.samples)
    centre = train.features.mean(axis=0)
    pairs = _pairs(name, train.samples, relations)
    starts: list[Floats] = [np.eye(len(centre), dtype=np.float32)] if present is None or populations else []
    if present is not None:
        starts.append(present)
    kernels = [
        start @ kernel
        for start in starts
        for kernel in _candidates(unit((train.features - centre) @ start), train.samples, pairs, OUTPUTS[name])
    ]
    judges = _pairs(name, held_out.samples, relations)
    strangers = [judges.strangers, *(population.pairs for population in populations)]

    def merit(kernel: Floats) -> float:
        vectors = unit((held_out.features - centre) @ kernel)
        return _true_accept_rate(vectors, judges.matching, strangers, OUTPUTS[name].false_accept_rates)

    kernel = max(kernels, key=merit)
    kernel = kernel @ random_rotation(kernel.shape[1], seed)
    kernel = (kernel / ((train.features - centre) @ kernel).std()).astype(np.float32)
    return LinearMap(kernel, -centre @ kernel)


def representative_crops(crops: Sequence[Crop]) -> list[Crop]:
    """Return the faces that a fit needs: a few of each person, and some of each cohort."""
    samples = [crop.sample for crop in crops]
    faces = defaultdict(list)
    for place, sample in enumerate(samples):
        if sample.person:
            faces[sample.person].append(place)
    of_people = {place for own in faces.values() for place in own[:: math.ceil(len(own) / FACES_PER_PERSON)]}
    of_cohorts = {int(place) for own in cohorts(samples).values() for place in own[:: math.ceil(len(own) / MAX_COHORT)]}
    return [crops[place] for place in sorted(of_people | of_cohorts)]


def projection(name: str, source: tf.Tensor, kernel: Floats, bias: Floats) -> tf.Tensor:
    """Return the output `name` as this linear map of `source`."""
    layer = keras.layers.Conv2D(len(bias), 1, weights=[kernel[None, None], bias], name=f"{name}_projection")
    return keras.layers.Flatten(name=name)(layer(source))


def regressed_projection(name: str, source: tf.Tensor, features: Floats, wanted: Floats) -> tf.Tensor:
    """Return the projection of `source` that takes these of its `features` nearest to `wanted`."""
    line = RidgeCV(features.var() * np.logspace(0, 4, 9)).fit(features, wanted)
    return projection(name, source, line.coef_.T, line.intercept_)


def _pairs(name: str, samples: list[Sample], relations: list[Relation]) -> Pairs:
    return same_person_pairs(samples) if name == "identity" else related_pairs(samples, relations)


def _candidates(vectors: Floats, samples: Sequence[Sample], pairs: Pairs, output: Output) -> Iterator[Floats]:
    """Yield, for each regularisation, the directions in which faces vary most against what is unwanted in them."""
    variation = np.cov(vectors.T)
    if len(pairs.matching):  # The faces whose pairs are known count as much as all the others.
        variation = (variation + np.cov(vectors[np.unique(pairs.matching)].T)) / 2
    unwanted = _pair_scatter(vectors, pairs) + COHORT_WEIGHT * _cohort_scatter(vectors, samples)
    usual_variance = np.sum(variation**2) / np.trace(variation)  # That of a direction which is really in use.
    for regularisation in REGULARISATIONS:
        ridge = regularisation * usual_variance * np.eye(len(variation))
        worths, directions = scipy.linalg.eigh(variation, unwanted + ridge)
        yield (directions * worths.clip(0) ** output.stress)[:, -output.size :].astype(np.float32)


def _pair_scatter(vectors: Floats, pairs: Pairs) -> Floats:
    """Return the covariance of the faces of a matching pair about their mean."""
    differences = np.subtract(*vectors[pairs.matching.T], dtype=float)
    scatter: Floats = differences.T @ differences / max(2 * len(differences), 1)
    return scatter


def _cohort_scatter(vectors: Floats, samples: Sequence[Sample]) -> Floats:
    """Return the scatter of the cohorts' means. A data set that is cut into many cohorts does not outweigh the rest."""
    large = {cohort: places for cohort, places in cohorts(samples).items() if len(places) >= MIN_COHORT}
    per_source = Counter(cohort.source for cohort in large)
    weights = np.array([per_source[cohort.source] ** -0.5 for cohort in large])
    means = np.reshape([vectors[places].mean(axis=0) for places in large.values()], (-1, vectors.shape[1]))
    scatter: Floats = means.T @ (means * (weights / weights.sum())[:, None])
    return scatter


def _true_accept_rate(vectors: Floats, matching: Indices, strangers: list[Indices], rates: Sequence[float]) -> float:
    """Return the mean share of matching pairs that pass, where the hardest list of strangers passes at these rates."""
    thresholds = [np.quantile(pair_cosines(vectors, pairs), np.subtract(1, rates)) for pairs in strangers if len(pairs)]
    if not (thresholds and len(matching)):
        return 0
    return float(np.mean(pair_cosines(vectors, matching)[:, None] > np.max(thresholds, axis=0)))
