"""FeatProp labels one node in each cluster of the propagated features."""

from pydantic import NonNegativeInt

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.embedding import propagate, reduced_features
from graph_al.strategies.base import View
from graph_al.strategies.clusters import pick_representatives
from graph_al.strategies.one_shot import OneShotStrategy
from graph_al.utils.settings import settings


@settings
class FeatProp(OneShotStrategy):
    """Picks the medoids of as many clusters as the budget has labels (Wu et al., 2019).

    A cluster's medoid is taken to be the node nearest its k-means centre.

    Attributes:
        hops: how many times the features are propagated.
    """

    hops: NonNegativeInt

    def plan(self, view: View, count: int) -> Nodes:
        """Return the medoids of the clusters that have no labelled node yet."""
        vectors = propagated_features(view.graph, self.hops)
        return pick_representatives(vectors, view.pool, view.labelled, count, view.rng)


@cached_per_graph
def propagated_features(graph: Graph, hops: int) -> Floats:
    """Return Â^hops X, where X holds the features after dimensionality reduction."""
    return propagate(graph, reduced_features(graph), restart=0, steps=hops)
