"""FeatProp (Wu et al., 2019): one label for each cluster of the propagated features."""

from pydantic import NonNegativeInt

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.embedding import propagate, reduced_features
from graph_al.strategies.base import View
from graph_al.strategies.clusters import representatives
from graph_al.strategies.planned import Planned
from graph_al.utils.settings import settings


@settings
class FeatProp(Planned):
    """A cluster's medoid is taken to be the node nearest its k-means centre."""

    hops: NonNegativeInt

    def plan(self, view: View, count: int) -> Nodes:
        vectors = propagated_features(view.graph, self.hops)
        return representatives(vectors, view.pool, view.labelled, count, view.rng)


@cached_per_graph
def propagated_features(graph: Graph, hops: int) -> Floats:
    return propagate(graph, reduced_features(graph), restart=0, steps=hops)
