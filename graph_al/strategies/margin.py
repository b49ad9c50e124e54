"""Margin sampling prefers the nodes nearest to a decision boundary."""

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Margin(Strategy):
    """Picks the nodes with the smallest gap between their two likeliest classes.

    In a multi-label task the margin is that of the label whose probability is nearest to ½.
    """

    def select(self, view: View, count: int) -> Nodes:
        """Return the pool nodes of smallest margin."""
        probabilities = view.probabilities()[view.pool]
        if view.task.multilabel:
            return view.best(-np.abs(2 * probabilities - 1).min(axis=1), count)
        second, first = np.sort(probabilities, axis=1)[:, -2:].T
        return view.best(second - first, count)
