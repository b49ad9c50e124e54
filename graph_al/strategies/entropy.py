"""Uncertainty sampling."""

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Entropy(Strategy):
    def select(self, view: View, count: int) -> Nodes:
        return view.best(pool_entropy(view), count)


def pool_entropy(view: View) -> Floats:
    return view.task.entropy(view.probabilities())[view.pool]
