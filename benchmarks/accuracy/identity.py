"""Who is who."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import testsets
from benchmarks.accuracy.report import Report
from benchmarks.describing import Contestants, vectors
from edge_runtime.arrays import Floats, Indices

THRESHOLDS = np.linspace(-1, 1, 2001)[:, None]


def lfw(root: Path, contestants: Contestants, report: Report) -> None:
    pairs = testsets.lfw(root)
    for model, guesses in contestants.describe(pairs.paths).items():
        cosines = pairs.cosines(vectors(guesses))
        report.add("accuracy", "LFW, %", model, 100 * by_folds(cosines, pairs.matching, pairs.folds))
        accepted = report.roc("LFW", model, cosines, pairs.matching)
        report.add("accuracy", "LFW true accepts at 0.1% false, %", model, 100 * accepted[0])


def fgnet(root: Path, contestants: Contestants, report: Report) -> None:
    samples = testsets.fgnet(root)
    people, pairs = np.array([sample.person for sample in samples]), np.triu_indices(len(samples), 1)
    for model, guesses in contestants.describe([sample.path for sample in samples]).items():
        identities = vectors(guesses)
        report.add("accuracy", "FG-NET rank-1, %", model, 100 * rank_one(identities, people))
        report.roc("FG-NET", model, (identities @ identities.T)[pairs], (people[:, None] == people)[pairs])


def rof(root: Path, contestants: Contestants, report: Report) -> None:
    """Seek each covered face among the first plain photos of all the people."""
    gallery = list({sample.person: sample for sample in reversed(testsets.rof(root, "neutral"))}.values())
    people = np.array([sample.person for sample in gallery])
    enrolled = contestants.describe([sample.path for sample in gallery])
    for part, title in (("sunglasses", "sunglasses"), ("masked", "masks")):
        probes = [sample for sample in testsets.rof(root, part) if sample.person in people]
        for model, guesses in contestants.describe([sample.path for sample in probes]).items():
            right = _is_nearest(vectors(guesses) @ vectors(enrolled[model]).T, [s.person for s in probes], people)
            report.add("accuracy", f"ROF rank-1, {title}, %", model, 100 * right.mean())


def by_folds(cosines: Floats, matching: NDArray[np.bool_], folds: Indices) -> float:
    """Each fold is judged by the threshold that is best on the others."""
    right = np.where(matching, cosines >= THRESHOLDS, cosines < THRESHOLDS)
    return float(np.mean([right[right[:, folds != n].sum(axis=1).argmax(), folds == n].mean() for n in set(folds)]))


def rank_one(identities: Floats, people: NDArray[Any]) -> float:
    """Each photo is sought among all the others."""
    cosines = identities @ identities.T
    np.fill_diagonal(cosines, np.nan)
    return float(_is_nearest(cosines, people, people).mean())


def _is_nearest(cosines: Floats, sought: Sequence[object] | NDArray[Any], gallery: NDArray[Any]) -> NDArray[np.bool_]:
    """Tell for each row whether its greatest cosine is to its own person. A row of NaN is a missed face."""
    nearest = gallery[np.nan_to_num(cosines, nan=-2).argmax(axis=1)]
    right: NDArray[np.bool_] = (nearest == sought) & ~np.isnan(cosines).all(axis=1)
    return right
