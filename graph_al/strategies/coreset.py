"""Core-set selection runs greedy k-centre on the classifier's hidden layer."""

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.features.embedding import squared_distances
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Coreset(Strategy):
    """Picks the node farthest from all labelled ones (Sener and Savarese, 2018).

    Without any label, the first pick is random.
    """

    def select(self, view: View, count: int) -> Nodes:
        """Pick one node at a time, counting the batch's earlier picks as labelled."""
        hidden = view.representation()
        candidates = hidden[view.pool]
        nearest = squared_distances(hidden[view.labelled], candidates).min(axis=0, initial=np.inf)
        picks = np.empty(count, np.int64)
        for i in range(count):
            picks[i] = view.best(nearest, 1)[0]
            nearest = np.minimum(nearest, squared_distances(hidden[picks[[i]]], candidates)[0])
            nearest[view.pool == picks[i]] = -np.inf
        return picks
