"""The nodes with most neighbours: "Centrality" in the DAG paper."""

from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Degree(Strategy):
    def select(self, view: View, count: int) -> Nodes:
        return view.best(view.graph.degrees[view.pool], count)
