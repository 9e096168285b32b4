"""Exporting the face network: what it must keep, and the thresholds that go with it."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from edge_runtime.arrays import Floats, Pixels, sigmoid, unit
from edge_runtime.faces.ages import age_quantiles
from edge_runtime.faces.align import CROP_SIZE
from export.quantize import Outputs
from export.subject import Answers
from training.augment import Augmenter
from training.crops import load_corpus
from training.loop import Losses
from training.losses import cosine_distance
from training.metrics import grouping_score
from training.pairs import related_pairs, same_person_pairs
from training.recipe import Run

ENOUGH = 50  # held-out faces or pairs; with fewer, a figure is neither reported nor calibrated
GROUPING_THRESHOLDS = np.arange(0.2, 0.71, 0.02)
CALIBRATED = {"age_low", "gender_slope", "same_person_slope", "related_slope"}  # one of each kind


class FaceSubject:
    """Every other held-out face with an age is degraded, as family photos are."""

    size = CROP_SIZE

    def __init__(self, run: Run) -> None:
        corpus, rng = load_corpus(run), np.random.default_rng(run.recipe.seed)
        self._augment = Augmenter(corpus.train)
        crops = [crop for crop in corpus.held_out if crop.sample.age is not None or crop.sample.person]
        crops = crops or corpus.held_out or corpus.train[:ENOUGH]
        self.held_out: Sequence[Pixels] = [
            self._augment(crop, rng) if place % 2 and not crop.sample.person else crop.pixels[..., :3]
            for place, crop in enumerate(crops)
        ]
        samples = [crop.sample for crop in crops]
        self._ages, self._males = np.array([(sample.age, sample.male) for sample in samples], float).T
        self._aged, self._gendered = np.flatnonzero(~np.isnan(self._ages)), np.flatnonzero(~np.isnan(self._males))
        self._people = {place: sample.person for place, sample in enumerate(samples) if sample.person}
        pairs = {
            ("same_person", "identity"): same_person_pairs(samples),
            ("related", "kinship"): related_pairs(samples, corpus.relations),
        }
        self._pairs = {names: each for names, each in pairs.items() if len(each.strangers) >= ENOUGH}

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        return self._augment.unlabelled(rng, count)

    def imitation(self, found: Outputs, wanted: Outputs) -> Losses:
        ages = tf.nn.log_softmax(wanted["age"])
        return {
            "identity": cosine_distance(found["identity"], wanted["identity"]),
            "kinship": 0.3 * cosine_distance(found["kinship"], wanted["kinship"]),
            "age": 0.3 * tf.reduce_mean(tf.reduce_sum(tf.exp(ages) * (ages - tf.nn.log_softmax(found["age"])), 1)),
            "gender": tf.reduce_mean((tf.sigmoid(found["gender"]) - tf.sigmoid(wanted["gender"])) ** 2),
        }

    def drift(self, found: Answers, wanted: Answers) -> dict[str, float]:
        return {
            **{name: float(cosine_distance(found[name], wanted[name])) for name in ("identity", "kinship")},
            "age": float(np.abs(_medians(found) - _medians(wanted)).mean()),
            "gender": float(np.abs(sigmoid(found["gender"]) - sigmoid(wanted["gender"])).mean()),
        }

    def figures(self, answers: Answers) -> dict[str, float]:
        figures = {}
        if len(self._aged) >= ENOUGH:
            figures["age error, years"] = float(np.abs(_medians(answers) - self._ages)[self._aged].mean())
        if len(self._gendered) >= ENOUGH:
            figures["gender accuracy"] = float(((answers["gender"][:, 0] > 0) == self._males)[self._gendered].mean())
        for (_, output), pairs in self._pairs.items():
            figures[f"{output} AUC"] = pairs.auc(answers[output])
        return figures

    def calibrate(self, answers: Answers) -> dict[str, float]:
        fitted = {"identity_norm": np.median(np.linalg.norm(answers["identity"], axis=1))}
        if len(self._aged) >= ENOUGH:
            chances, years = softmax(answers["age"][self._aged], axis=1), np.arange(answers["age"].shape[1])
            below = (chances * np.clip(self._ages[self._aged, None] - years + 0.5, 0, 1)).sum(axis=1)
            low, high = np.quantile(below, (0.1, 0.9))
            fitted |= {"age_low": min(low, 0.45), "age_high": max(high, 0.55)}
        if len(males := self._males[self._gendered]) >= ENOUGH and males.min() < males.max():
            curve = LogisticRegression(fit_intercept=False).fit(answers["gender"][self._gendered], males)
            fitted["gender_slope"] = max(curve.coef_.item(), 0.01)
        for (question, output), pairs in self._pairs.items():
            cosines, matches = pairs.cosines(unit(answers[output]))
            curve = LogisticRegression(C=100, class_weight="balanced").fit(cosines[:, None], matches)
            slope, offset = curve.coef_.item(), curve.intercept_.item()
            fitted |= {f"{question}_slope": slope, f"{question}_threshold": -offset / slope}
        if ("same_person", "identity") in self._pairs:
            identities, people = unit(answers["identity"][list(self._people)]), list(self._people.values())
            scores = np.array([grouping_score(identities, people, each) for each in GROUPING_THRESHOLDS])
            fitted["grouping_threshold"] = GROUPING_THRESHOLDS[scores == scores.max()].max()
        return {name: round(float(value), 4) for name, value in fitted.items()}


def _medians(answers: Answers) -> Floats:
    return np.concatenate([age_quantiles(logits, [0.5]) for logits in answers["age"]])
