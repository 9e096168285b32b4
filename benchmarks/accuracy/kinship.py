"""Measure kinship verification: whether the two faces of a pair are of relatives."""

from pathlib import Path

from benchmarks.accuracy.identity import add_roc
from benchmarks.accuracy.metrics import THRESHOLDS, kinship_accuracy
from benchmarks.data import testsets
from benchmarks.peers.contestants import Contestants, vectors
from benchmarks.report.scorecard import Scorecard
from edge_runtime.arrays import Floats, Mask


def fiw(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score FIW's pairs, in all and by relation.

    Our models are judged at their manifest's threshold. The peer has none, and gets the best one.
    """
    pairs = testsets.fiw(root)
    for model, predictions in contestants.describe(pairs.paths, aligned=True).items():
        cosines = pairs.cosines(vectors(predictions, "kinship"))
        if spec := contestants.ours.get(model):
            accepted = cosines > spec.calibration.related_threshold
        else:
            accepted = _accepted_at_best_threshold(cosines, pairs.matching)
        right = accepted == pairs.matching
        scores.add("accuracy", "FIW, %", model, 100 * right.mean())
        add_roc(scores, "FIW", model, cosines, pairs.matching)
        for kind, title in testsets.FIW_RELATIONS.items():
            chosen = pairs.kinds == kind
            scores.add("relations", f"{title} ({chosen.sum()} pairs)", model, 100 * right[chosen].mean())


def kinface(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score both KinFaceW sets by their five folds, which set only the threshold."""
    for name in testsets.KINFACE_SETS:
        pairs = testsets.kinface(root, name)
        for model, predictions in contestants.describe(pairs.paths, chips=True).items():
            cosines = pairs.cosines(vectors(predictions, "kinship"))
            scores.add("accuracy", f"{name}, %", model, 100 * kinship_accuracy(pairs, cosines))


def _accepted_at_best_threshold(cosines: Floats, matching: Mask) -> Mask:
    accepted = cosines > THRESHOLDS  # Thresholds x pairs.
    best: Mask = accepted[(accepted == matching).sum(axis=1).argmax()]
    return best
