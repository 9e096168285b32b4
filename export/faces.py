"""Exporting the face network: what it must keep, and the thresholds that go with it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge_runtime.arrays import Floats, Pixels, sigmoid, unit
from edge_runtime.faces.ages import median_ages
from edge_runtime.faces.align import CROP_SIZE
from export.calibration import fit_curve, fit_gender_slopes, fit_stretches
from export.families import fit_kinship
from export.strangers import album_with_strangers, fit_related, fit_same_person
from export.subject import Answers
from training.data.augment import Augmenter
from training.data.crops import load_corpus
from training.data.lookalikes import lookalike_populations
from training.data.pairs import related_pairs, same_person_pairs
from training.engine.loop import Losses
from training.engine.losses import Outputs, cosine_distance, imitation
from training.metrics import grouping_score
from training.recipe import Run

ENOUGH = 50  # held-out faces or pairs; with fewer, a figure is neither reported nor calibrated
GROUPING_THRESHOLDS = np.arange(0.16, 0.71, 0.02)
CALIBRATED = {"age_below", "gender_slope", "same_person_slope", "related_slope", "tree_weights"}  # one of each kind


class FaceSubject:
    """Each held-out face with an exact age is there twice: as it is, and degraded as family photos are."""

    size = CROP_SIZE

    def __init__(self, run: Run) -> None:
        corpus, rng = load_corpus(run), np.random.default_rng(run.recipe.seed)
        self._augment = Augmenter(corpus.train)
        crops = [crop for crop in corpus.held_out if crop.sample.age_bounds or crop.sample.person]
        crops = crops or corpus.held_out or corpus.train[:ENOUGH]
        degraded = [crop for crop in crops if crop.sample.age is not None]
        self.held_out: Sequence[Pixels] = [
            *(crop.pixels[..., :3] for crop in crops),
            *(self._augment(crop, rng) for crop in degraded),
        ]
        self._samples = samples = [crop.sample for crop in crops]
        self._populations = lookalike_populations(samples)
        self._relations = corpus.relations
        labels = [(crop.sample.age, crop.sample.male) for crop in crops + degraded]
        self._ages, self._males = np.array(labels, float).T
        self._aged, self._gendered = np.flatnonzero(~np.isnan(self._ages)), np.flatnonzero(~np.isnan(self._males))
        self._album = album_with_strangers(samples, self._populations)
        pairs = {"identity": same_person_pairs(samples), "kinship": related_pairs(samples, corpus.relations)}
        self._relatives = pairs["kinship"].matching
        self._pairs = {output: each for output, each in pairs.items() if len(each.strangers) >= ENOUGH}

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        return self._augment.unlabelled(rng, count)

    def imitation(self, found: Outputs, wanted: Outputs) -> Losses:
        return imitation(found, wanted)

    def drift(self, found: Answers, wanted: Answers) -> dict[str, float]:
        return {
            **{name: float(cosine_distance(found[name], wanted[name])) for name in ("identity", "kinship")},
            "age": float(np.abs(median_ages(found["age"]) - median_ages(wanted["age"])).mean()),
            "gender": float(np.abs(sigmoid(found["gender"]) - sigmoid(wanted["gender"])).mean()),
        }

    def figures(self, answers: Answers) -> dict[str, float]:
        figures = {}
        if len(self._aged) >= ENOUGH:
            figures["age error, years"] = float(np.abs(median_ages(answers["age"]) - self._ages)[self._aged].mean())
        if len(self._gendered) >= ENOUGH:
            figures["gender accuracy"] = float(((answers["gender"][:, 0] > 0) == self._males)[self._gendered].mean())
        for output, pairs in self._pairs.items():
            figures[f"{output} AUC"] = pairs.auc(answers[output])
        return figures

    def calibrate(self, answers: Answers) -> dict[str, Any]:
        norms = np.linalg.norm(answers["identity"][: len(self._samples)], axis=1)
        fitted: dict[str, Any] = {"identity_norm": np.median(norms)}
        if len(self._aged) >= ENOUGH:
            fitted["age_below"], fitted["age_above"] = fit_stretches(answers["age"][self._aged], self._ages[self._aged])
        if len(males := self._males[self._gendered]) >= ENOUGH and males.min() < males.max():
            ages = median_ages(answers["age"][self._gendered])
            fitted["gender_slope"] = fit_gender_slopes(answers["gender"][self._gendered, 0], ages, males)
        if pairs := self._pairs.get("kinship"):
            kinships = unit(answers["kinship"])
            fitted |= fit_related(kinships, pairs, self._populations)
            _, among_any_strangers = fit_curve(*pairs.cosines(kinships))
            lookalike_margin = fitted["related_threshold"] - among_any_strangers
            fitted |= fit_kinship(answers, self._samples, self._relations, fitted, lookalike_margin)
        if pairs := self._pairs.get("identity"):
            fitted |= fit_same_person(unit(answers["identity"]), pairs, self._relatives, self._populations)
            identities, people = unit(answers["identity"][list(self._album)]), list(self._album.values())
            ages = median_ages(answers["age"][list(self._album)])
            scores = np.array([grouping_score(identities, ages, people, each) for each in GROUPING_THRESHOLDS])
            fitted["grouping_threshold"] = GROUPING_THRESHOLDS[scores == scores.max()].max()
        return {name: np.round(np.array(value, float), 4).tolist() for name, value in fitted.items()}
