"""Uniform sampling: the baseline that every other strategy has to beat."""

from graph_al.data.graph import Nodes
from graph_al.settings import settings
from graph_al.strategies.base import Strategy, View


@settings
class Random(Strategy):
    def select(self, view: View, count: int) -> Nodes:
        return view.rng.choice(view.pool, count, replace=False)
