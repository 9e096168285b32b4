"""The figures and curves of one run, sorted into tables and plots."""

from collections import defaultdict
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from benchmarks.plots import Curves
from benchmarks.results import Rows
from edge_runtime.arrays import Floats

# From the ageing survey (Georgopoulos, Panagakis and Pantic) and the kinship review (Wang, You, Karaoglu and Gevers).
# An asterisk marks a protocol that differs from ours.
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
FALSE_RATES = np.geomspace(1e-3, 1, 40)


class Report:
    def __init__(self) -> None:
        self._tables: dict[str, dict[str, dict[str, object]]] = defaultdict(dict)
        self.curves: Curves = defaultdict(dict)

    def add(self, table: str, measure: str, model: str, value: SupportsFloat) -> None:
        row = self._tables[table].setdefault(measure, {"measure": measure})
        row[model] = value if isinstance(value, int) else round(float(value), 2)

    def curve(self, plot: str, model: str, x: ArrayLike, y: ArrayLike) -> None:
        self.curves[plot][model] = np.round(np.array([x, y], float), 4).tolist()

    def roc(self, name: str, model: str, cosines: Floats, matching: ArrayLike) -> Floats:
        """Plot, and return, the share of matches that are accepted at each of `FALSE_RATES`."""
        false, true, _ = roc_curve(matching, np.where(np.isnan(cosines), np.where(matching, -2, 2), cosines))
        accepted: Floats = true[np.searchsorted(false, FALSE_RATES + 1e-9, "right") - 1]
        self.curve(f"{name} ROC|false accepts|true accepts", model, FALSE_RATES, accepted)
        return accepted

    def tables(self) -> dict[str, Rows]:
        return {
            name: [row | ({"published": PUBLISHED[each]} if each in PUBLISHED else {}) for each, row in rows.items()]
            for name, rows in self._tables.items()
        }
