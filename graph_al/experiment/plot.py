"""Plots a job's learning curve, its strategy's weights and its policy's training."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from graph_al.data.task import METRICS
from graph_al.experiment.results import Results


def plot_results(results: Results, path: Path) -> None:
    """Save a plot of the learning curve, and of any criteria's weights and policy training."""
    weights = {k: v for k, v in results["diagnostics"].items() if k.startswith("weight/")}
    training = {k: v for k, v in results["policy_training"].items() if k.endswith("micro_f1")}
    panels = [(weights, "labels", "weight"), (training, "episodes", "micro-F1 on the sources")]
    panels = [panel for panel in panels if panel[0]]

    figure = Figure(figsize=(5.5 * (1 + len(panels)), 4), layout="constrained")
    curve_axes, *other_axes = figure.subplots(1, 1 + len(panels), squeeze=False)[0]
    _plot_curve(curve_axes, results)
    for axes, (series, xlabel, ylabel) in zip(other_axes, panels, strict=True):
        for name, pairs in series.items():
            axes.plot(*np.array(pairs).T, label=name.removeprefix("weight/"))
        axes.set(xlabel=xlabel, ylabel=ylabel)
        axes.legend()
    title = "{strategy} with {classifier} on {dataset}".format_map(results)
    figure.suptitle(title, parse_math=False)
    figure.savefig(path, dpi=110)


def _plot_curve(axes: Any, results: Results) -> None:
    labels = [point["labels"] for point in results["curve"]]
    for metric in METRICS:
        mean, std = 100 * np.array([list(p[metric].values()) for p in results["curve"]]).T
        axes.plot(labels, mean, marker="o", label=metric)
        axes.fill_between(labels, mean - std, mean + std, alpha=0.15)
    axes.set(xlabel="labels", ylabel=f"{results['scored_on']} score (%), ± one s.d.")
    axes.legend()
