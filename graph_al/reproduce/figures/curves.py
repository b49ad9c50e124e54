"""Draws scores by number of labels: a comparison's default figure, and each paper's Figure 2."""

from collections.abc import Sequence
from dataclasses import field
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graph_al.data.task import METRICS
from graph_al.reproduce.cell import OURS, Cell
from graph_al.reproduce.figures.base import Plotter, TitleLookup
from graph_al.reproduce.figures.common import create_panels, escape_math
from graph_al.reproduce.significance import ci_half_width
from graph_al.utils.settings import settings

_MARKERS = "osD^vPX<"
# Okabe and Ito's colours, which the colour-blind can tell apart.
_OUR_COLOURS = ["#d55e00", "#000000"]
_COLOURS = ["#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#777777", "#882255"]
_MAX_COLUMNS = 4


@settings
class Curves(Plotter):
    """Draws a line for each method: its learning curve or, with several budgets, the score at each.

    `error_bars` show the runs' standard deviation, and `bands` the mean's 95% interval.
    """

    error_bars: bool
    bands: bool = False
    metrics: list[str] = field(default_factory=lambda: list(METRICS))

    def draw(self, cells: Sequence[Cell], title_of: TitleLookup) -> Figure:
        """Draw a panel for each metric, dataset and classifier, above one shared legend."""
        panels = list(dict.fromkeys((cell.dataset, cell.classifier) for cell in cells))
        one_classifier = len({classifier for _, classifier in panels}) == 1
        columns = min(len(panels), _MAX_COLUMNS)
        rows = -(-len(panels) // columns) * len(self.metrics)
        figure, grid = create_panels(rows, columns, 3.4, 2.6, min_width=5)
        styles, lines = _assign_styles(cells), {}
        for row, metric in zip(grid.reshape(len(self.metrics), -1), self.metrics, strict=True):
            for axes, panel in zip(row, panels, strict=False):
                for method, style in styles.items():
                    key = (*panel, method)
                    if matching := [c for c in cells if (c.dataset, c.classifier, c.method) == key]:
                        lines[method] = self._draw_line(axes, matching, metric, style)
                title = ", ".join(map(title_of, panel[:1] if one_classifier else panel))
                axes.set(title=escape_math(title), xlabel="labels")
                axes.set_ylabel(escape_math(f"{title_of(metric)} (%)"))
                axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
                axes.grid(alpha=0.3)
            for axes in row[len(panels) :]:
                axes.remove()
        names = {
            cell.method: escape_math(title_of(cell.method)) + OURS * cell.is_ours for cell in cells
        }
        entry_inches = 0.75 + 0.08 * sum(map(len, names.values())) / len(names)
        legend_columns = max(int(figure.get_figwidth() / entry_inches), 1)
        handles = [lines[method] for method in names]
        figure.legend(
            handles, names.values(), loc="outside lower center", ncols=legend_columns, frameon=False
        )
        return figure

    def _draw_line(self, axes: Axes, cells: list[Cell], metric: str, style: dict[str, Any]) -> Any:
        """Draw one cell's mean curve, or a line through the final scores of several cells."""
        curves = cells[0].curves(metric)
        if len(cells) > 1:
            ends = [cell.curves(metric).iloc[:, -1:] for cell in cells]
            curves = pd.concat(ends, axis=1).sort_index(axis=1)
        mean = curves.mean()
        if self.bands:
            low, high = mean - ci_half_width(curves), mean + ci_half_width(curves)
            axes.fill_between(curves.columns, low, high, color=style["color"], alpha=0.15, lw=0)
        bars = curves.std(ddof=0) if self.error_bars else None
        return axes.errorbar(curves.columns, mean, bars, markersize=4, capsize=3, **style)


def _assign_styles(cells: Sequence[Cell]) -> dict[str, dict[str, Any]]:
    """Give each method a colour and a marker. Our methods are drawn thicker, and on top."""
    colours = {True: cycle(_OUR_COLOURS), False: cycle(_COLOURS)}
    methods = {cell.method: cell.is_ours for cell in cells}
    return {
        method: {
            "color": next(colours[ours]),
            "marker": marker,
            "lw": 1.2 + ours,
            "zorder": 2 + ours,
        }
        for (method, ours), marker in zip(methods.items(), cycle(_MARKERS))
    }
