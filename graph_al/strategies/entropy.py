"""Entropy sampling is the usual form of uncertainty sampling."""

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Entropy(Strategy):
    """Picks the nodes whose predicted probabilities have the highest entropy."""

    def select(self, view: View, count: int) -> Nodes:
        """Return the pool nodes of highest entropy."""
        return view.best(pool_entropy(view), count)


def pool_entropy(view: View) -> Floats:
    """Return the entropy of the classifier's prediction for each pool node."""
    return view.task.entropy(view.probabilities())[view.pool]
