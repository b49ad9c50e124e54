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
    """A method's line is its learning curve or, with several budgets, the score at each."""

    error_bars: bool

    def draw(self, cells: Sequence[Cell], title_of: Titles) -> Figure:
        contests = list(dict.fromkeys((cell.dataset, cell.classifier) for cell in cells))
        one_classifier = len({classifier for _, classifier in contests}) == 1
        methods = list(dict.fromkeys(cell.method for cell in cells))
        figure, grid = panels(len(METRICS), len(contests), 4.4, 3.4)
        for row, metric in zip(grid, METRICS, strict=True):
            for axes, contest in zip(row, contests, strict=True):
                for number, method in enumerate(methods):
                    own = [
                        c
                        for c in cells
                        if (c.dataset, c.classifier, c.method) == (*contest, method)
                    ]
                    if not own:
                        continue
                    curves = _line(own, metric)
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
                title = ", ".join(map(title_of, contest[:1] if one_classifier else contest))
                axes.set(title=title, xlabel="labels", ylabel=f"{title_of(metric)} (%)")
                axes.grid(alpha=0.3)
        grid[0, 0].legend(fontsize="small")
        return figure


def _line(cells: Sequence[Cell], metric: str) -> pd.DataFrame:
    if len(cells) == 1:
        return cells[0].curves(metric)
    ends = [cell.curves(metric).iloc[:, -1:] for cell in cells]
    return pd.concat(ends, axis=1).sort_index(axis=1)
