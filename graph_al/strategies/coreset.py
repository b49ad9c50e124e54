"""Core-set (Sener and Savarese, 2018): greedy k-centre on the classifier's hidden layer."""

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.features.embedding import squared_distances
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Coreset(Strategy):
    """Each pick is the node farthest from all labelled ones; the very first is random."""

    def select(self, view: View, count: int) -> Nodes:
        hidden = view.representation()
        candidates = hidden[view.pool]
        gaps = squared_distances(hidden[view.labelled], candidates).min(axis=0, initial=np.inf)
        picks = np.empty(count, np.int64)
        for place in range(count):
            picks[place] = view.best(gaps, 1)[0]
            gaps = np.minimum(gaps, squared_distances(hidden[picks[[place]]], candidates)[0])
            gaps[view.pool == picks[place]] = -np.inf
        return picks
