"""PageRank sampling prefers central nodes."""

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import Damping, settings

_TOLERANCE = 1e-10


@settings
class PageRank(Strategy):
    """Picks the nodes of highest PageRank, the centrality of AGE (Cai, Zheng and Chang, 2017).

    Attributes:
        damping: the probability that the random walk follows an edge instead of jumping.
    """

    damping: Damping

    def select(self, view: View, count: int) -> Nodes:
        """Return the pool nodes of highest PageRank."""
        return view.best(pagerank(view.graph, self.damping)[view.pool], count)


@cached_per_graph
def pagerank(graph: Graph, damping: float) -> NDArray[np.float32]:
    """Compute PageRank by power iteration (ANRMAB's Eq. 3). Isolated nodes jump uniformly."""
    rank, change = np.full(len(graph), 1 / len(graph)), 1.0
    while change > _TOLERANCE:
        updated = damping * (graph.adjacency @ (rank / np.maximum(graph.degrees, 1)))
        updated += (1 - updated.sum()) / len(graph)
        rank, change = updated, np.abs(updated - rank).sum()
    # Rounding lets nodes in equivalent positions tie, whatever the order of their sums.
    return rank.astype(np.float32)
