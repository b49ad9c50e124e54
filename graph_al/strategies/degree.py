"""Degree sampling is the baseline that the DAG paper calls "Centrality"."""

from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Degree(Strategy):
    """Picks the nodes with the most neighbours."""

    def select(self, view: View, count: int) -> Nodes:
        """Return the pool nodes of highest degree."""
        return view.best(view.graph.degrees[view.pool], count)
