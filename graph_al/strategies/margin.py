"""The nodes whose decision is closest."""

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Margin(Strategy):
    """The gap between the two likeliest classes or, of several labels, the closest one's."""

    def select(self, view: View, count: int) -> Nodes:
        probabilities = view.probabilities()[view.pool]
        if view.task.multilabel:
            return view.best(-np.abs(2 * probabilities - 1).min(axis=1), count)
        second, first = np.sort(probabilities, axis=1)[:, -2:].T
        return view.best(second - first, count)
