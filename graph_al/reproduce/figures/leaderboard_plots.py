"""Plots the leaderboard's learning curves, and its gains over random picks."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox

from graph_al.reproduce.figures.base import TitleLookup
from graph_al.reproduce.figures.common import create_panels

_MAX_COLUMNS = 6
_MAX_LABEL_SHIFT = 40  # in points, up or down


def plot_learning_curves(
    measured: pd.DataFrame, metric: str, highlighted: Sequence[str], title_of: TitleLookup
) -> Figure:
    """Plot score by budget for each dataset and classifier, from the rows of `measure_cells`.

    The highlighted methods get a colour and their 95% interval, and the others are grey.
    """
    panels = measured.groupby(["dataset", "classifier"], sort=False)
    columns = min(panels.ngroups, _MAX_COLUMNS)
    figure, grid = create_panels(-(-panels.ngroups // columns), columns, 2.9, 2.4)
    lines = {}
    for axes, ((dataset, classifier), rows) in zip(grid.flat, panels, strict=False):
        for method, curve in rows.groupby("method"):
            colour, is_highlighted = _choose_colour(str(method), highlighted), method in highlighted
            lines[title_of(str(method)) if is_highlighted else "the others"] = axes.plot(
                curve.budget,
                curve[metric],
                color=colour,
                lw=0.7 + is_highlighted,
                zorder=2 + is_highlighted,
            )[0]
            if is_highlighted:
                low, high = (curve[metric] + sign * curve[f"{metric}_margin"] for sign in (-1, 1))
                axes.fill_between(curve.budget, low, high, color=colour, alpha=0.15, lw=0)
        axes.set(title=f"{title_of(dataset)}, {title_of(classifier)}", xscale="log")
        axes.set_xticks(rows.budget.unique(), rows.budget.unique())
        axes.xaxis.set_minor_locator(NullLocator())
    for axes in grid.flat[panels.ngroups :]:
        axes.remove()
    figure.supxlabel("labels per class")
    figure.supylabel(f"{title_of(metric)} (%)")
    figure.legend(lines.values(), lines.keys(), loc="outside right center")
    return figure


def plot_gain_intervals(
    ranked: pd.DataFrame, metric: str, highlighted: Sequence[str], title_of: TitleLookup
) -> Figure:
    """Plot each ranked method's gain with its 95% interval, from `compute_standings`."""
    classifiers = _select_ranked(ranked).groupby("classifier", sort=False)
    max_methods = max(classifiers.size(), default=1)
    figure, grid = create_panels(1, max(classifiers.ngroups, 1), 5.5, 1 + 0.24 * max_methods)
    for axes, (classifier, rows) in zip(grid[0], classifiers, strict=False):
        ascending = rows.droplevel("classifier").sort_values("gain")
        colours = [_choose_colour(method, highlighted, "0.45") for method in ascending.index]
        positions = range(len(ascending))
        axes.hlines(positions, ascending.gain_low, ascending.gain_high, colors=colours)
        axes.scatter(ascending.gain, positions, s=20, color=colours, zorder=3)
        axes.axvline(0, color="black", lw=0.7)
        axes.set_yticks(positions, ascending.index.map(title_of))
        axes.set(title=title_of(str(classifier)), xlabel=_format_gain_title(metric, title_of))
        axes.grid(axis="x", alpha=0.3)
    return figure


def plot_gain_against_cost(
    ranked: pd.DataFrame, metric: str, highlighted: Sequence[str], title_of: TitleLookup
) -> Figure:
    """Plot each ranked method's gain by its time per query, from `compute_standings`."""
    classifiers = _select_ranked(ranked).groupby("classifier", sort=False)
    figure, grid = create_panels(1, max(classifiers.ngroups, 1), 6, 7.5)
    for axes, (classifier, rows) in zip(grid[0], classifiers, strict=False):
        points = {}
        for (_, method), row in rows.iterrows():
            point = points[title_of(method)] = 1000 * row.seconds_per_query, row.gain
            axes.scatter(*point, s=20, color=_choose_colour(method, highlighted), zorder=3)
        axes.set(title=title_of(str(classifier)), xscale="log")
        axes.set(xlabel="milliseconds per query", ylabel=_format_gain_title(metric, title_of))
        axes.margins(x=0.2)
        axes.grid(alpha=0.3)
        figure.draw_without_rendering()  # settles the layout, in which the names are measured
        _label_points(axes, points)
    return figure


def _select_ranked(standings: pd.DataFrame) -> pd.DataFrame:
    """Leave out the constant prediction, and any policy that read labels of all its graphs."""
    return standings.dropna(subset=["mean_rank", "gain"])


def _label_points(axes: Axes, points: dict[str, tuple[float, float]]) -> None:
    """Write each name at the nearest place where it covers the fewest other points and names."""
    spots = axes.transData.transform(list(points.values()))
    taken = [Bbox([spot - 3, spot + 3]) for spot in spots]
    shifts = sorted(range(-_MAX_LABEL_SHIFT, _MAX_LABEL_SHIFT + 1, 5), key=abs)
    pixels = axes.figure.dpi / 72  # in a point
    for name, point in points.items():
        text = axes.text(*point, name, size=8, va="center")
        box = text.get_window_extent()
        text.remove()
        options = {
            (x, y): box.translated(x * pixels - box.width * (x < 0), y * pixels)
            for y in shifts
            for x in (5 + abs(y), -5 - abs(y))
        }
        (x, y), box = min(options.items(), key=lambda option: option[1].count_overlaps(taken))
        taken.append(box)
        line = {"arrowstyle": "-", "lw": 0.4, "color": "0.5", "relpos": (x < 0, 0.5), "shrinkA": 0}
        axes.annotate(
            name,
            point,
            (x, y),
            textcoords="offset points",
            size=8,
            ha="right" if x < 0 else "left",
            va="center",
            arrowprops=line if y else None,
        )


def _format_gain_title(metric: str, title_of: TitleLookup) -> str:
    return f"{title_of(metric)} gained over random (points)"


def _choose_colour(method: str, highlighted: Sequence[str], otherwise: str = "0.75") -> str:
    return f"C{highlighted.index(method)}" if method in highlighted else otherwise
