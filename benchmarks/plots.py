"""The docs' plots."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from benchmarks.results import DOCS, Rows

Curves = dict[str, dict[str, list[list[float]]]]  # by "title|x label|y label", then by model: x and y
PUBLISHED_MS = 60  # in the survey of age and gender
TRADED = (
    "LFW, %",
    "FG-NET rank-1, %",
    "FIW, %",
    "UTKFace age MAE, years",
    "FG-NET age MAE, years",
    "UTKFace gender, %",
)


def draw_curves(curves: Curves) -> None:
    figure = _figure(len(curves))
    for axes, (labels, lines) in zip(figure.axes, curves.items(), strict=True):
        title, across, up = labels.split("|")
        axes.set(title=title, xlabel=across, ylabel=up, xscale="log" if "ROC" in title else "linear")
        for model, (x, y) in lines.items():
            axes.plot(x, y, label=model)
    _save(figure, "curves")


def draw_tradeoff(accuracy: Rows, milliseconds: Mapping[str, float]) -> None:
    rows = [row for row in accuracy if row["measure"] in TRADED]
    figure = _figure(len(rows))
    for axes, row in zip(figure.axes, rows, strict=True):
        for model, time in milliseconds.items():
            axes.plot(time, np.array(row[model]), "o", label=model)
        axes.set(title=row["measure"], xlabel="ms a face", xlim=(0, 1.1 * max(milliseconds.values())))
    _save(figure, "tradeoff")


def draw_latency(rows: Rows) -> None:
    figure, networks = Figure((8, 4), layout="constrained"), list(dict.fromkeys(row["network"] for row in rows))
    axes = figure.add_subplot(xlabel="ms a face, on one thread")
    for form, shift in (("float", -0.2), ("int8", 0.2)):
        times = np.array([row["ms"] for row in rows if row["form"] == form])
        axes.bar_label(axes.barh(np.arange(len(networks)) + shift, times, 0.4, label=form), padding=2)
    published = axes.barh(len(networks), PUBLISHED_MS, 0.4, fill=False, hatch="//", label="published, another device")
    axes.bar_label(published, padding=2)
    axes.set_yticks(range(len(networks) + 1), [*map(str, networks), "Savchenko, Samsung S9+"])
    axes.invert_yaxis()
    _save(figure, "latency")


def _figure(count: int) -> Figure:
    columns = min(count, 3)
    rows = -(-count // columns)
    figure = Figure((3.6 * columns, 3 * rows), layout="constrained")
    for place in range(count):
        figure.add_subplot(rows, columns, place + 1).grid(alpha=0.3)
    return figure


def _save(figure: Figure, name: str) -> None:
    figure.axes[0].legend(fontsize="small")
    file = DOCS / "plots" / f"{name}.png"
    file.parent.mkdir(exist_ok=True)
    figure.savefig(file, dpi=80)
