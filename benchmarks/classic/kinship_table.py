"""Judge the classic methods for kinship on KinFaceW, and colour alone on FIW too."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy.metrics import THRESHOLDS, kinship_accuracy
from benchmarks.classic import colour, nrml
from benchmarks.classic.protocols import kinship_folds
from benchmarks.classic.table import Score, table
from benchmarks.data import testsets
from benchmarks.data.testsets import PairList
from benchmarks.report.results import Rows
from edge_runtime.arrays import Floats

MULTI_VIEW = "Multi-view NRML"
NRML_METHODS = {"NRML on LBP": nrml.LBP, "NRML on HOG": nrml.HOG, MULTI_VIEW: nrml.MULTI_VIEW}
AT_BEST = "each test fold at its best threshold, %"  # This is how the demo code of NRML's authors scores.
PUBLISHED = {
    (MULTI_VIEW, f"KinFaceW-I, {AT_BEST}"): "69.9",
    (MULTI_VIEW, f"KinFaceW-II, {AT_BEST}"): "76.5",
}
FIW_FOLDS = 5  # FIW's list has none, so it gets as many as KinFaceW has.


def measure(root: Path) -> Rows:
    """Return a row for each method and test set."""
    scores: list[Score] = []
    for name in testsets.KINFACE_SETS:
        pairs = testsets.kinface(root, name)
        scores += _nrml(name, pairs)
        scores.append(_colour(name, pairs))
    on_fiw = _colour("FIW", _as_one_relation(testsets.fiw(root)))
    scores.append(on_fiw._replace(one_face=scores[-1].one_face))  # Every method is timed on a chip of KinFaceW.
    return table(scores, PUBLISHED, ours={})


def _nrml(data_set: str, pairs: PairList) -> Iterator[Score]:
    for name, method in NRML_METHODS.items():
        trial = kinship_folds(method, pairs)
        yield Score(name, nrml, f"{data_set}, %", 100 * kinship_accuracy(pairs, trial.answers), trial.one_face)
        if name == MULTI_VIEW:
            at_best = _accuracy_at_best_thresholds(pairs, trial.answers)
            yield Score(name, nrml, f"{data_set}, {AT_BEST}", 100 * at_best, trial.one_face)


def _colour(data_set: str, pairs: PairList) -> Score:
    trial = kinship_folds(colour.METHOD, pairs)
    return Score("Colour alone", colour, f"{data_set}, %", 100 * kinship_accuracy(pairs, trial.answers), trial.one_face)


def _as_one_relation(pairs: PairList) -> PairList:
    count = len(pairs.places)
    return replace(pairs, kinds=np.full(count, ""), folds=np.arange(count) % FIW_FOLDS)


def _accuracy_at_best_thresholds(pairs: PairList, similarities: Floats) -> float:
    """Return the mean accuracy of the folds when each chooses its own threshold, which flatters a method."""
    right = (similarities >= THRESHOLDS) == pairs.matching  # Thresholds x pairs.
    accuracies = []
    for kind, fold in sorted(set(zip(pairs.kinds, pairs.folds, strict=True))):
        chosen = (pairs.kinds == kind) & (pairs.folds == fold)
        accuracies.append(right[:, chosen].mean(axis=1).max())
    return float(np.mean(accuracies))
