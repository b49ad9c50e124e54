"""ANRMAB's Figure 3: t-SNE of the last layer's activations."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from pydantic import PositiveInt
from sklearn.manifold import TSNE

from graph_al.reproduce.figures.base import Drawing, Titles
from graph_al.reproduce.figures.parts import first_run, panels
from graph_al.reproduce.planning.cell import Cell
from graph_al.utils.array_cache import Arrays, cached_arrays
from graph_al.utils.fingerprint import fingerprint
from graph_al.utils.settings import settings


@settings
class Representations(Drawing):
    """A graph with more than `nodes` nodes is shown by a random sample."""

    nodes: PositiveInt

    def draw(self, cells: Sequence[Cell], title_of: Titles) -> Figure:
        figure, (row,) = panels(1, len(cells), 4.4, 4.4)
        for axes, cell in zip(row, cells, strict=True):
            key = fingerprint([cell.jobs[0].path.name, self.nodes], __name__)
            shown = cached_arrays("tsne", key, partial(self._embed, cell), ["places", "classes"])
            axes.scatter(*shown["places"].T, 5, shown["classes"] % 10, cmap="tab10", vmin=0, vmax=9)
            title = f"{title_of(cell.dataset)}, {len(shown['places'])} nodes"
            axes.set(title=title, xticks=[], yticks=[])
        figure.supxlabel("Colour: the true class.", fontsize="medium")
        return figure

    def _embed(self, cell: Cell) -> Arrays:
        data, simulation = first_run(cell)
        nodes = np.random.default_rng(0).permutation(np.flatnonzero(data.answerable))[: self.nodes]
        # The activations, but for the shift of each row that the softmax ignores.
        logits = np.log(simulation.run().learner.predict_proba()[nodes] + 1e-30)
        logits -= logits.mean(axis=1, keepdims=True)
        places = TSNE(perplexity=min(30, len(nodes) / 2), random_state=0).fit_transform(logits)
        return {"places": places, "classes": data.labels[nodes].argmax(axis=1)}
