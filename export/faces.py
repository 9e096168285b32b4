"""Export the face network: what it must keep in int8, and the thresholds that go with it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge_runtime.arrays import Floats, Pixels, sigmoid, unit
from edge_runtime.faces.ages import median_ages
from edge_runtime.faces.align import CROP_SIZE
from export.calibration import Curve, fit_curve, fit_gender_slopes, fit_stretches
from export.families import fit_kinship
from export.strangers import album_with_strangers, fit_related, fit_same_person
from export.subject import MIN_HELD_OUT, Answers
from training.data.augment import Augmenter
from training.data.crops import load_corpus
from training.data.lookalikes import lookalike_populations
from training.data.pairs import related_pairs, same_person_pairs
from training.engine.loop import Losses
from training.engine.losses import Outputs, cosine_distance, imitation
from training.metrics import grouping_score
from training.recipe import Run

GROUPING_THRESHOLDS = np.arange(0.16, 0.71, 0.02)  # The best of these cosines is chosen.
# At most this share of the held-out faces may be taken for no human face, though some are the detector's mistakes.
MAX_FACES_LOST = 0.002
MIN_FACES_FOR_HUMAN = 1000
# This has one value from each part of the calibration. A model that lacks any takes the rest from the default model.
CALIBRATED = {"age_below", "gender_slope", "same_person_slope", "related_slope", "tree_weights"}


class FaceSubject:
    """The face network, as a `Subject`.

    Each held-out face with an exact age is there twice: as it is, and degraded as family photos are.
    """

    size = CROP_SIZE

    def __init__(self, run: Run) -> None:
        corpus = load_corpus(run)
        rng = np.random.default_rng(run.recipe.seed)
        self._augment = Augmenter(corpus.train)
        labelled = [crop for crop in corpus.held_out if crop.sample.age_bounds or crop.sample.person]
        crops = labelled or corpus.held_out or corpus.train[:MIN_HELD_OUT]  # Drift needs some faces, labelled or not.
        degraded = [crop for crop in crops if crop.sample.age is not None]
        as_they_are = [crop.pixels[..., :3] for crop in crops]
        self.held_out: Sequence[Pixels] = as_they_are + [self._augment(crop, rng) for crop in degraded]

        self._ages = np.array([crop.sample.age for crop in crops + degraded], float)
        self._males = np.array([crop.sample.male for crop in crops + degraded], float)
        self._with_age = np.flatnonzero(~np.isnan(self._ages))
        self._with_gender = np.flatnonzero(~np.isnan(self._males))

        self._samples = [crop.sample for crop in crops]
        self._relations = corpus.relations
        self._populations = lookalike_populations(self._samples)
        pairs = {
            "identity": same_person_pairs(self._samples),
            "kinship": related_pairs(self._samples, corpus.relations),
        }
        self._relatives = pairs["kinship"].matching
        self._pairs = {output: each for output, each in pairs.items() if len(each.strangers) >= MIN_HELD_OUT}

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Return normalised faces, varied as in training."""
        return self._augment.unlabelled(rng, count)

    def imitation(self, found: Outputs, wanted: Outputs) -> Losses:
        """Return the losses of distillation."""
        return imitation(found, wanted)

    def drift(self, found: Answers, wanted: Answers) -> dict[str, float]:
        """Return mean differences: of the embeddings in cosine distance, of age in years, and of gender's chance."""
        return {
            "identity": float(cosine_distance(found["identity"], wanted["identity"])),
            "kinship": float(cosine_distance(found["kinship"], wanted["kinship"])),
            "age": float(np.abs(median_ages(found["age"]) - median_ages(wanted["age"])).mean()),
            "gender": float(np.abs(sigmoid(found["gender"]) - sigmoid(wanted["gender"])).mean()),
        }

    def figures(self, answers: Answers) -> dict[str, float]:
        """Measure each output for which there are labels enough."""
        figures = {}
        if len(self._with_age) >= MIN_HELD_OUT:
            errors = np.abs(median_ages(answers["age"]) - self._ages)
            figures["age error, years"] = float(errors[self._with_age].mean())
        if len(self._with_gender) >= MIN_HELD_OUT:
            is_right = (answers["gender"][:, 0] > 0) == self._males
            figures["gender accuracy"] = float(is_right[self._with_gender].mean())
        for output, pairs in self._pairs.items():
            figures[f"{output} AUC"] = pairs.auc(answers[output])
        return figures

    def calibrate(self, answers: Answers) -> dict[str, Any]:
        """Fit each part of the calibration for which there are labels enough."""
        norms = np.linalg.norm(answers["identity"][: len(self._samples)], axis=1)
        fitted = {"identity_norm": np.median(norms)} | self._fit_age_and_gender(answers)
        if "human" in answers and len(answers["human"]) >= MIN_FACES_FOR_HUMAN:
            fitted["human_threshold"] = min(np.quantile(answers["human"], MAX_FACES_LOST), 0)
        if "kinship" in self._pairs:
            fitted |= self._fit_kinship(answers)
        if "identity" in self._pairs:
            identities = unit(answers["identity"])
            fitted |= fit_same_person(identities, self._pairs["identity"], self._relatives, self._populations)
            fitted["grouping_threshold"] = self._best_grouping_threshold(identities, answers["age"])
        return {name: np.round(np.array(value, float), 4).tolist() for name, value in fitted.items()}

    def _fit_age_and_gender(self, answers: Answers) -> dict[str, Any]:
        fitted: dict[str, Any] = {}
        if len(self._with_age) >= MIN_HELD_OUT:
            below, above = fit_stretches(answers["age"][self._with_age], self._ages[self._with_age])
            fitted |= {"age_below": below, "age_above": above}
        males = self._males[self._with_gender]
        if len(males) >= MIN_HELD_OUT and males.min() < males.max():
            ages = median_ages(answers["age"][self._with_gender])
            fitted["gender_slope"] = fit_gender_slopes(answers["gender"][self._with_gender, 0], ages, males)
        return fitted

    def _fit_kinship(self, answers: Answers) -> dict[str, Any]:
        pairs = self._pairs["kinship"]
        kinships = unit(answers["kinship"])
        fitted = fit_related(kinships, pairs, self._populations)
        related = Curve(fitted["related_slope"], fitted["related_threshold"])
        lookalike_margin = related.midpoint - fit_curve(*pairs.cosines(kinships)).midpoint
        return fitted | fit_kinship(answers, self._samples, self._relations, related, lookalike_margin)

    def _best_grouping_threshold(self, identities: Floats, age_logits: Floats) -> float:
        """Return the threshold that groups a held-out album best. Of equals, the highest merges the fewest."""
        album = album_with_strangers(self._samples, self._populations)
        places, people = list(album), list(album.values())
        ages = median_ages(age_logits[places])
        scores = np.array([grouping_score(identities[places], ages, people, each) for each in GROUPING_THRESHOLDS])
        return float(GROUPING_THRESHOLDS[scores == scores.max()].max())
