"""Scores by number of labels: DAG's Figure 2 and ANRMAB's Figure 2."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from graph_al.data.task import METRICS
from graph_al.reproduce.cell import Cell
from graph_al.reproduce.figures.base import Drawing, Titles, panels
from graph_al.settings import settings

_MARKERS = "osD^vPX"


@settings
class Curves(Drawing):
    """A method's line joins all points of its cells: whole learning curves, or one per budget."""

    error_bars: bool

    def draw(self, cells: Sequence[Cell], title_of: Titles) -> Figure:
        datasets = list(dict.fromkeys(cell.dataset for cell in cells))
        methods = list(dict.fromkeys(cell.method for cell in cells))
        figure, grid = panels(len(METRICS), len(datasets), 4.4, 3.4)
        for row, metric in zip(grid, METRICS, strict=True):
            for axes, dataset in zip(row, datasets, strict=True):
                for number, method in enumerate(methods):
                    own = [c for c in cells if (c.dataset, c.method) == (dataset, method)]
                    if not own:
                        continue
                    curves = pd.concat([cell.curves(metric) for cell in own], axis=1)
                    axes.errorbar(
                        curves.columns,
                        curves.mean(),
                        curves.std(ddof=0) if self.error_bars else None,
                        label=title_of(method),
                        color=f"C{number}",
                        marker=_MARKERS[number % len(_MARKERS)],
                        markersize=4,
                        linewidth=1.3,
                        capsize=3,
                    )
                axes.set(title=title_of(dataset), xlabel="labels", ylabel=f"{title_of(metric)} (%)")
                axes.grid(alpha=0.3)
        grid[0, 0].legend(fontsize="small")
        return figure
