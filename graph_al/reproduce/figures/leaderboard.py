"""The leaderboard's learning curves, and its accuracy against cost."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox

from graph_al.reproduce.figures.base import Titles, panels

_COLUMNS = 6
_LABEL_SHIFTS = (0, 5, -5, 9, -9, 14, -14)  # points up, in the order in which they are tried


def learning_curves(measured: pd.DataFrame, highlighted: Sequence[str], title_of: Titles) -> Figure:
    contests = measured.groupby(["dataset", "classifier"], sort=False)
    columns = min(contests.ngroups, _COLUMNS)
    figure, grid = panels(-(-contests.ngroups // columns), columns, 2.9, 2.4)
    lines = {}
    for axes, ((dataset, classifier), rows) in zip(grid.flat, contests, strict=False):
        for method, curve in rows.groupby("method"):
            colour, named = _colour(str(method), highlighted), method in highlighted
            lines[title_of(str(method)) if named else "the others"] = axes.plot(
                curve.budget, curve.micro_f1, color=colour, lw=0.7 + named, zorder=2 + named
            )[0]
        axes.set(title=f"{title_of(dataset)}, {title_of(classifier)}", xscale="log")
        axes.set_xticks(rows.budget.unique(), rows.budget.unique())
        axes.xaxis.set_minor_locator(NullLocator())
    for axes in grid.flat[contests.ngroups :]:
        axes.remove()
    figure.supxlabel("labels per class")
    figure.supylabel("Micro-F1 (%)")
    figure.legend(lines.values(), lines.keys(), loc="outside right center")
    return figure


def accuracy_against_cost(
    ranked: pd.DataFrame, highlighted: Sequence[str], title_of: Titles
) -> Figure:
    classifiers = ranked.dropna(subset=["mean_rank", "gain"]).groupby("classifier", sort=False)
    figure, grid = panels(1, max(classifiers.ngroups, 1), 6, 5)
    for axes, (classifier, rows) in zip(grid[0], classifiers, strict=False):
        points = {}
        for (_, method), row in rows.iterrows():
            point = points[title_of(method)] = 1000 * row.seconds_per_query, row.gain
            axes.scatter(*point, s=20, color=_colour(method, highlighted), zorder=3)
        axes.set(title=title_of(str(classifier)), xscale="log")
        axes.set(xlabel="milliseconds per query", ylabel="Micro-F1 gained over random (points)")
        axes.margins(x=0.2)
        axes.grid(alpha=0.3)
        figure.draw_without_rendering()  # settles the layout, in which the names are measured
        _name_points(axes, points)
    return figure


def _name_points(axes: Axes, points: dict[str, tuple[float, float]]) -> None:
    """Each name takes the place beside its point where it covers the fewest others."""
    taken = [Bbox([spot - 3, spot + 3]) for spot in axes.transData.transform(list(points.values()))]
    for name, point in points.items():
        options = [
            axes.annotate(
                name, point, (x, y), textcoords="offset points", size=8, ha=side, va="center"
            )
            for y in _LABEL_SHIFTS
            for x, side in ((5, "left"), (-5, "right"))
        ]
        best = min(options, key=lambda text: text.get_window_extent().count_overlaps(taken))
        taken.append(best.get_window_extent())
        for text in set(options) - {best}:
            text.remove()


def _colour(method: str, highlighted: Sequence[str]) -> str:
    return f"C{highlighted.index(method)}" if method in highlighted else "0.75"
