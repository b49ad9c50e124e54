"""The most central nodes by PageRank."""

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import DropRate, settings

_TOLERANCE = 1e-10


@settings
class PageRank(Strategy):
    damping: DropRate

    def select(self, view: View, count: int) -> Nodes:
        return view.best(pool_pagerank(view, self.damping), count)


def pool_pagerank(view: View, damping: float) -> NDArray[np.float32]:
    return pagerank(view.graph, damping)[view.pool]


@cached_per_graph
def pagerank(graph: Graph, damping: float) -> NDArray[np.float32]:
    """ANRMAB's Eq. 3, with the mass of isolated nodes spread uniformly."""
    rank, change = np.full(len(graph), 1 / len(graph)), 1.0
    while change > _TOLERANCE:
        passed = damping * (graph.adjacency @ (rank / np.maximum(graph.degrees, 1)))
        passed += (1 - passed.sum()) / len(graph)
        rank, change = passed, np.abs(passed - rank).sum()
    # Rounding lets nodes in like positions tie, whatever the order of their sums.
    return rank.astype(np.float32)
