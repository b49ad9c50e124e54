"""Random sampling is the baseline that every other strategy has to beat."""

from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings


@settings
class Random(Strategy):
    """Picks pool nodes uniformly at random."""

    def select(self, view: View, count: int) -> Nodes:
        """Draw `count` pool nodes without replacement."""
        return view.rng.choice(view.pool, count, replace=False)
