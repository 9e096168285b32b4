"""Draw the plots of the docs, into docs/plots."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.report.results import DOCS, Rows
from edge_runtime.arrays import Floats

PUBLISHED_MS = 60  # The survey of age and gender gives this for Savchenko's network on a Samsung S9+.
# The rows of the accuracy table that are drawn against the time for one face.
TRADEOFF_MEASURES = (
    "LFW, %",
    "FG-NET rank-1, %",
    "FIW, %",
    "UTKFace age MAE, years",
    "FG-NET age MAE, years",
    "UTKFace gender, %",
)
BAR_HEIGHT = 0.4  # As a share of a network's row, which holds two bars.
MAX_COLUMNS = 3  # More panels than this do not fit across a page.
PANEL_WIDTH = 3.6  # Inches.
PANEL_HEIGHT = 3
DPI = 80  # This keeps the files small, as they are in the repository.


class Plot(NamedTuple):
    """Names one panel and its axes."""

    title: str
    x_label: str
    y_label: str
    x_scale: str = "linear"


class Curve(NamedTuple):
    """Holds the points of one line."""

    x: Floats
    y: Floats


Curves = dict[Plot, dict[str, Curve]]  # For each panel, each model's line.


def draw_curves(curves: Curves) -> None:
    """Draw the ROC curves and the cumulative scores."""
    figure = _panels(len(curves))
    for axes, (plot, lines) in zip(figure.axes, curves.items(), strict=True):
        axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label, xscale=plot.x_scale)
        for model, curve in lines.items():
            axes.plot(curve.x, curve.y, label=model)
    _save(figure, "curves")


def draw_tradeoff(accuracy: Rows, milliseconds: Mapping[str, float]) -> None:
    """Draw some rows of the accuracy table against each model's time for one face."""
    rows = [row for row in accuracy if row["measure"] in TRADEOFF_MEASURES]
    figure = _panels(len(rows))
    for axes, row in zip(figure.axes, rows, strict=True):
        for model, time in milliseconds.items():
            axes.plot(time, np.array(row[model]), "o", label=model)
        axes.set(title=row["measure"], xlabel="ms a face", xlim=(0, 1.1 * max(milliseconds.values())))
    _save(figure, "tradeoff")


def draw_latency(rows: Rows) -> None:
    """Draw the latency table as a float and an int8 bar for each network, above the published figure."""
    networks = list(dict.fromkeys(str(row["network"]) for row in rows))
    figure = Figure((8, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="ms a face, on one thread")
    for form, shift in {"float": -BAR_HEIGHT / 2, "int8": BAR_HEIGHT / 2}.items():
        times = np.array([row["ms"] for row in rows if row["form"] == form])
        bars = axes.barh(np.arange(len(networks)) + shift, times, BAR_HEIGHT, label=form)
        axes.bar_label(bars, padding=2)
    bars = axes.barh(len(networks), PUBLISHED_MS, BAR_HEIGHT, fill=False, hatch="//", label="published, another device")
    axes.bar_label(bars, padding=2)
    axes.set_yticks(range(len(networks) + 1), [*networks, "Savchenko, Samsung S9+"])
    axes.invert_yaxis()
    _save(figure, "latency")


def _panels(count: int) -> Figure:
    columns = min(count, MAX_COLUMNS)
    rows = math.ceil(count / columns)
    figure = Figure((PANEL_WIDTH * columns, PANEL_HEIGHT * rows), layout="constrained")
    for place in range(count):
        figure.add_subplot(rows, columns, place + 1).grid(alpha=0.3)
    return figure


def _save(figure: Figure, name: str) -> None:
    figure.axes[0].legend(fontsize="small")
    file = DOCS / "plots" / f"{name}.png"
    file.parent.mkdir(exist_ok=True)
    figure.savefig(file, dpi=DPI)
