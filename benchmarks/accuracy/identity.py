"""Measure face recognition: verification of pairs, and identification in a gallery."""

from pathlib import Path

import numpy as np

from benchmarks.accuracy import metrics
from benchmarks.data import testsets
from benchmarks.data.testsets import paths_of, people_of
from benchmarks.peers.contestants import Contestants, vectors
from benchmarks.report.plots import Plot
from benchmarks.report.scorecard import Scorecard
from edge_runtime.arrays import Floats, Mask

ROF_OCCLUSIONS = {"sunglasses": "sunglasses", "masked": "masks"}  # Each folder, and its name in the table.


def lfw(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score verification on LFW's ten folds."""
    pairs = testsets.lfw(root)
    for model, predictions in contestants.describe(pairs.paths).items():
        cosines = pairs.cosines(vectors(predictions))
        accuracy = metrics.verification_accuracy(cosines, pairs.matching, pairs.folds)
        scores.add("accuracy", "LFW, %", model, 100 * accuracy)
        accepted = add_roc(scores, "LFW", model, cosines, pairs.matching)
        scores.add("accuracy", "LFW true accepts at 0.1% false, %", model, 100 * accepted[0])


def fgnet(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score recognition across ages: each photo of FG-NET is sought among all the others."""
    samples = testsets.fgnet(root)
    people = people_of(samples)
    each_pair = np.triu_indices(len(samples), 1)
    same_person = (people[:, None] == people)[each_pair]
    for model, predictions in contestants.describe(paths_of(samples)).items():
        identities = vectors(predictions)
        scores.add("accuracy", "FG-NET rank-1, %", model, 100 * metrics.rank_one_among_others(identities, people))
        add_roc(scores, "FG-NET", model, (identities @ identities.T)[each_pair], same_person)


def rof(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score occluded faces: each is sought among the first plain photos of all the people."""
    first_photos = {sample.person: sample for sample in reversed(testsets.rof(root, "neutral"))}
    gallery = list(first_photos.values())
    enrolled = contestants.describe(paths_of(gallery))
    for part, title in ROF_OCCLUSIONS.items():
        probes = [sample for sample in testsets.rof(root, part) if sample.person in first_photos]
        for model, predictions in contestants.describe(paths_of(probes)).items():
            cosines = vectors(predictions) @ vectors(enrolled[model]).T
            rate = metrics.rank_one(cosines, people_of(probes), people_of(gallery))
            scores.add("accuracy", f"ROF rank-1, {title}, %", model, 100 * rate)


def add_roc(scores: Scorecard, data_set: str, model: str, cosines: Floats, matching: Mask) -> Floats:
    """Add a model's ROC curve to the scorecard, and return its true accept rates."""
    accepted = metrics.true_accept_rates(cosines, matching)
    plot = Plot(f"{data_set} ROC", "false accepts", "true accepts", x_scale="log")
    scores.add_curve(plot, model, metrics.FALSE_ACCEPT_RATES, accepted)
    return accepted
