"""Draws DAG's Figure 3, which shows each pick in its two-hop neighbourhood."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from pydantic import PositiveInt

from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.reproduce.cell import Cell
from graph_al.reproduce.figures.base import Plotter, TitleLookup
from graph_al.reproduce.figures.common import create_panels, replay_first_run
from graph_al.utils.settings import settings


@settings
class CaseStudy(Plotter):
    """Draws a panel for each pick of a run, in rows of `columns` panels."""

    columns: PositiveInt

    def draw(self, cells: Sequence[Cell], title_of: TitleLookup) -> Figure:
        """Replay the first cell's first run, and draw the predictions before each pick."""
        data, simulation = replay_first_run(cells[0])
        picks = data.graph.positions(cells[0].results[0]["runs"][0]["queried"]).tolist()
        figure, grid = create_panels(-(-len(picks) // self.columns), self.columns, 1.9, 1.9)
        for axes in grid.flat:
            axes.set_axis_off()
        steps = simulation.steps()
        for step, (axes, pick) in enumerate(zip(grid.flat, picks, strict=False)):
            probabilities = simulation.learner.predict_proba(final=False)
            _draw_pick(axes, data.graph, pick, simulation.queried, probabilities)
            axes.set_title(f"step {step + 1}: node {pick}", fontsize="small")
            if len(simulation.queried) == step:
                next(steps)
        figure.supxlabel(
            "Colour: the class predicted before the pick; paler is less sure. "
            "Large: the pick. Medium: earlier picks.",
            fontsize="medium",
        )
        return figure


def _draw_pick(axes: Any, graph: Graph, pick: int, earlier: list[int], probs: Floats) -> None:
    """Draw a pick's two-hop neighbourhood, coloured by predicted class and confidence."""
    nodes = np.unique(graph.propagation[graph.propagation[[pick]].indices].indices)
    neighbourhood = nx.from_scipy_sparse_array(graph.adjacency[nodes][:, nodes])
    layout = np.array(list(nx.spring_layout(neighbourhood, seed=0).values()))
    edges = [layout[list(edge)] for edge in neighbourhood.edges]
    axes.add_collection(LineCollection(edges, colors="0.8", linewidths=0.4, zorder=0))

    # Early predictions are near uniform, so confidence is shown relative to the graph's highest.
    confidence = probs.max(axis=1) - probs.min(axis=1)
    opacity = 0.2 + 0.8 * np.sqrt(confidence[nodes] / max(confidence.max(), 1e-9))
    colours = colormaps["tab10"](probs[nodes].argmax(axis=1) % 10, alpha=opacity.clip(0, 1))
    rank = np.where(nodes == pick, 2, np.isin(nodes, earlier))
    order = np.argsort(rank)
    sizes, outlines = np.array([[14, 60, 170], [0, 0.7, 1.2]])[:, rank[order]]
    axes.scatter(*layout[order].T, sizes, colours[order], edgecolors="black", linewidths=outlines)
    axes.margins(0.1)
