"""FeatProp (Wu et al., 2019): one label for each cluster of the propagated features."""

from pydantic import NonNegativeInt

from graph_al.data.embedding import diffused, reduced_features
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats
from graph_al.settings import settings
from graph_al.strategies.base import View
from graph_al.strategies.clusters import representatives
from graph_al.strategies.planned import Planned


@settings
class FeatProp(Planned):
    """A cluster's medoid is taken to be the node nearest its k-means centre."""

    hops: NonNegativeInt

    def plan(self, view: View, count: int) -> Nodes:
        vectors = view.graph.derived(propagated_features, self.hops)
        return representatives(vectors, view.pool, view.labelled, count, view.rng)


def propagated_features(graph: Graph, hops: int) -> Floats:
    return diffused(graph, graph.derived(reduced_features), restart=0, steps=hops)
