"""Scores by number of labels: any comparison's figure, and each paper's Figure 2."""

from collections.abc import Sequence
from dataclasses import field
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graph_al.data.task import METRICS
from graph_al.reproduce.figures.base import Drawing, Titles
from graph_al.reproduce.figures.parts import literal, panels
from graph_al.reproduce.planning.cell import Cell
from graph_al.reproduce.reports.markup import OURS
from graph_al.reproduce.reports.significance import margin
from graph_al.utils.settings import settings

_MARKERS = "osD^vPX<"
# Okabe and Ito's colours, which the colour-blind can tell apart.
_OWN_COLOURS = ["#d55e00", "#000000"]
_COLOURS = ["#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#777777", "#882255"]
_COLUMNS = 4


@settings
class Curves(Drawing):
    """A method's line is its learning curve or, with several budgets, the score at each.

    `error_bars` show the runs' standard deviation, and `bands` the mean's 95% interval.
    """

    error_bars: bool
    bands: bool = False
    metrics: list[str] = field(default_factory=lambda: list(METRICS))

    def draw(self, cells: Sequence[Cell], title_of: Titles) -> Figure:
        contests = list(dict.fromkeys((cell.dataset, cell.classifier) for cell in cells))
        one_classifier = len({classifier for _, classifier in contests}) == 1
        columns = min(len(contests), _COLUMNS)
        lines = -(-len(contests) // columns)
        figure, grid = panels(lines * len(self.metrics), columns, 3.4, 2.6, least_width=5)
        styles, drawn = _styles(cells), {}
        for row, metric in zip(grid.reshape(len(self.metrics), -1), self.metrics, strict=True):
            for axes, contest in zip(row, contests, strict=False):
                for method, style in styles.items():
                    place = (*contest, method)
                    if own := [c for c in cells if (c.dataset, c.classifier, c.method) == place]:
                        drawn[method] = self._draw_line(axes, _line(own, metric), style)
                title = ", ".join(map(title_of, contest[:1] if one_classifier else contest))
                axes.set(title=literal(title), xlabel="labels")
                axes.set_ylabel(literal(f"{title_of(metric)} (%)"))
                axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
                axes.grid(alpha=0.3)
            for axes in row[len(contests) :]:
                axes.remove()
        names = {cell.method: literal(title_of(cell.method)) + OURS * cell.own for cell in cells}
        inches = 0.75 + 0.08 * sum(map(len, names.values())) / len(names)  # of a legend's entry
        across = max(int(figure.get_figwidth() / inches), 1)
        handles = [drawn[method] for method in names]
        figure.legend(
            handles, names.values(), loc="outside lower center", ncols=across, frameon=False
        )
        return figure

    def _draw_line(self, axes: Axes, curves: pd.DataFrame, style: dict[str, Any]) -> Any:
        mean = curves.mean()
        if self.bands:
            low, high = mean - margin(curves), mean + margin(curves)
            axes.fill_between(curves.columns, low, high, color=style["color"], alpha=0.15, lw=0)
        bars = curves.std(ddof=0) if self.error_bars else None
        return axes.errorbar(curves.columns, mean, bars, markersize=4, capsize=3, **style)


def _styles(cells: Sequence[Cell]) -> dict[str, dict[str, Any]]:
    """An own method is drawn thicker, and on top."""
    colours = {True: cycle(_OWN_COLOURS), False: cycle(_COLOURS)}
    methods = {cell.method: cell.own for cell in cells}
    return {
        method: {"color": next(colours[own]), "marker": marker, "lw": 1.2 + own, "zorder": 2 + own}
        for (method, own), marker in zip(methods.items(), cycle(_MARKERS))
    }


def _line(cells: Sequence[Cell], metric: str) -> pd.DataFrame:
    if len(cells) == 1:
        return cells[0].curves(metric)
    ends = [cell.curves(metric).iloc[:, -1:] for cell in cells]
    return pd.concat(ends, axis=1).sort_index(axis=1)
