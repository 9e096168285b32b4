"""Who is related."""

from pathlib import Path

import numpy as np

from benchmarks import testsets
from benchmarks.accuracy.identity import THRESHOLDS, by_folds
from benchmarks.accuracy.report import Report
from benchmarks.describing import Contestants, vectors
from edge_runtime.arrays import Floats

RELATIONS = {
    **{"fs": "father, son", "fd": "father, daughter", "ms": "mother, son", "md": "mother, daughter"},
    **{"bb": "brothers", "ss": "sisters", "sibs": "brother, sister"},
    **{"gfgs": "grandfather, grandson", "gfgd": "grandfather, granddaughter"},
    **{"gmgs": "grandmother, grandson", "gmgd": "grandmother, granddaughter"},
}


def fiw(root: Path, contestants: Contestants, report: Report) -> None:
    """Ours are judged at their manifest's threshold. The peer has none, and gets the best one."""
    pairs = testsets.fiw(root)
    for model, guesses in contestants.describe(pairs.paths, aligned=True).items():
        cosines, spec = pairs.cosines(vectors(guesses, "kinship")), contestants.ours.get(model)
        best = THRESHOLDS[((cosines > THRESHOLDS) == pairs.matching).sum(axis=1).argmax()]
        right = (cosines > (spec.calibration.related_threshold if spec else best)) == pairs.matching
        report.add("accuracy", "FIW, %", model, 100 * right.mean())
        report.roc("FIW", model, cosines, pairs.matching)
        for kind, title in RELATIONS.items():
            chosen = pairs.kinds == kind
            report.add("relations", f"{title} ({chosen.sum()} pairs)", model, 100 * right[chosen].mean())


def kinface(root: Path, contestants: Contestants, report: Report) -> None:
    for name in ("KinFaceW-I", "KinFaceW-II"):
        pairs = testsets.kinface(root / name)
        for model, guesses in contestants.describe(pairs.paths, chips=True).items():
            report.add(
                "accuracy",
                f"{name}, %",
                model,
                100 * by_relation_and_fold(pairs, pairs.cosines(vectors(guesses, "kinship"))),
            )


def by_relation_and_fold(pairs: testsets.PairList, likeness: Floats) -> float:
    relations = pairs.kinds == np.unique(pairs.kinds)[:, None]
    return float(np.mean([by_folds(likeness[each], pairs.matching[each], pairs.folds[each]) for each in relations]))
