"""Draws ANRMAB's Figure 3, a t-SNE plot of the last layer's activations."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from pydantic import PositiveInt
from sklearn.manifold import TSNE

from graph_al.reproduce.cell import Cell
from graph_al.reproduce.figures.base import Plotter, TitleLookup
from graph_al.reproduce.figures.common import create_panels, replay_first_run
from graph_al.utils.array_cache import Arrays, load_or_build_arrays
from graph_al.utils.fingerprint import fingerprint
from graph_al.utils.settings import settings


@settings
class Representations(Plotter):
    """Draws each cell's nodes in two dimensions: all of them, or a random sample of `nodes`."""

    nodes: PositiveInt

    def draw(self, cells: Sequence[Cell], title_of: TitleLookup) -> Figure:
        """Draw a panel for each cell's first run, coloured by true class. The t-SNE is cached."""
        figure, (row,) = create_panels(1, len(cells), 4.4, 4.4)
        for axes, cell in zip(row, cells, strict=True):
            key = fingerprint([cell.jobs[0].path.name, self.nodes], __name__)
            tsne = load_or_build_arrays(
                "tsne", key, partial(self._embed, cell), ["positions", "classes"]
            )
            positions, classes = tsne["positions"], tsne["classes"]
            axes.scatter(*positions.T, 5, classes % 10, cmap="tab10", vmin=0, vmax=9)
            title = f"{title_of(cell.dataset)}, {len(positions)} nodes"
            axes.set(title=title, xticks=[], yticks=[])
        figure.supxlabel("Colour: the true class.", fontsize="medium")
        return figure

    def _embed(self, cell: Cell) -> Arrays:
        """Return the sampled nodes' t-SNE positions and true classes."""
        data, simulation = replay_first_run(cell)
        nodes = np.random.default_rng(0).permutation(np.flatnonzero(data.has_label))[: self.nodes]
        # The activations, but for the shift of each row that the softmax ignores.
        logits = np.log(simulation.run().learner.predict_proba()[nodes] + 1e-30)
        logits -= logits.mean(axis=1, keepdims=True)
        positions = TSNE(perplexity=min(30, len(nodes) / 2), random_state=0).fit_transform(logits)
        return {"positions": positions, "classes": data.labels[nodes].argmax(axis=1)}
