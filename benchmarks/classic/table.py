"""Set the figures of classic methods beside their papers' and our default model's, and time both."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.report.results import Rows, load
from edge_runtime import FaceAnalyzer
from edge_runtime.device.samples import PORTRAIT
from edge_runtime.device.timing import interleaved
from edge_runtime.inference.tiers import DEFAULT_TIER

ROUNDS = 30


class Score(NamedTuple):
    """Holds one method's figure for one measure."""

    method: str
    module: ModuleType  # The table links to its source.
    measure: str
    figure: float
    one_face: Callable[[], object]  # To be timed.


def table(scores: Sequence[Score], published: Mapping[tuple[str, str], str], ours: Mapping[str, float]) -> Rows:
    """Return a row for each score.

    `published` gives a paper's figure by the method and the measure. Our model's figures are those of the saved
    accuracy table, and `ours` adds the measures that it lacks.
    """
    our_figures = {str(row["measure"]): row[DEFAULT_TIER] for row in load("accuracy")} | dict(ours)
    analyzer = FaceAnalyzer()
    crop = np.asarray(analyzer.analyze(PORTRAIT)[0].crop)
    jobs = {score.method: score.one_face for score in scores} | {"ours": partial(analyzer.describe, crop)}
    with threadpool_limits(1):
        ms = interleaved(jobs, ROUNDS)
    return [
        {
            "method": f"[{score.method}](../benchmarks/classic/{Path(str(score.module.__file__)).name})",
            "measure": score.measure,
            "paper": published.get((score.method, score.measure), ""),
            "here": round(score.figure, 2),
            "our int8 model": our_figures.get(score.measure, ""),
            "ms a face": round(ms[score.method], 1),
            "ours, ms": round(ms["ours"], 1),
        }
        for score in scores
    ]
