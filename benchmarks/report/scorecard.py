"""Collect the figures and curves of one run of the accuracy protocols, and sort them into tables and plots."""

from collections import defaultdict
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.report.plots import Curve, Curves, Plot
from benchmarks.report.results import Row, Rows

# These are from the ageing survey (Georgopoulos, Panagakis and Pantic) and the kinship review (Wang, You, Karaoglu and
# Gevers). An asterisk marks a protocol that differs from ours.
PUBLISHED = {
    "FG-NET rank-1, %": "88.1 (LF-CNN)",
    "FG-NET age MAE, years": "4.77* (BIF), 3.74*, 2.8* at best",
    "FG-NET ages within 5 years, %": "74.7* (OHRank)",
    "FG-NET age MAE, leave one person out": "4.77 (BIF), 3.74, 2.8",
    "Adience age group, exact, %": "45.1* (dropout SVM), 60.2*",
    "FIW, %": "57.5* (people), 71.2* to 79.3*",
    "KinFaceW-I, %": "69.9 (NRML), 82.6 (H-RGN)",
    "KinFaceW-II, %": "76.5 (NRML), 93.0 (DSMM)",
}


class Scorecard:
    """Holds tables with a row for each measure and a column for each model, and plots with a curve for each model."""

    def __init__(self) -> None:
        self._tables: dict[str, dict[str, Row]] = defaultdict(dict)
        self.curves: Curves = defaultdict(dict)

    def add(self, table: str, measure: str, model: str, value: SupportsFloat) -> None:
        """Set one cell, to two decimals. Rows and columns keep the order in which they were first named."""
        row = self._tables[table].setdefault(measure, {"measure": measure})
        row[model] = round(float(value), 2)

    def add_curve(self, plot: Plot, model: str, x: ArrayLike, y: ArrayLike) -> None:
        """Set one model's curve in a plot."""
        self.curves[plot][model] = Curve(np.asarray(x, float).round(4), np.asarray(y, float).round(4))

    def tables(self) -> dict[str, Rows]:
        """Return each table under its result's name, with the published figure beside each measure that has one."""
        return {
            name: [_with_published(measure, row) for measure, row in rows.items()]
            for name, rows in self._tables.items()
        }


def _with_published(measure: str, row: Row) -> Row:
    return row | {"published": PUBLISHED[measure]} if measure in PUBLISHED else row
