"""GraphPart (Ma et al., 2023): FeatProp within each part of the graph."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from pydantic import PositiveInt

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.strategies.base import View
from graph_al.strategies.clusters import representatives
from graph_al.strategies.featprop import FeatProp, propagated_features
from graph_al.utils.settings import settings


@settings
class GraphPart(FeatProp):
    parts: PositiveInt

    def plan(self, view: View, count: int) -> Nodes:
        vectors = propagated_features(view.graph, self.hops)
        part_of = partition(view.graph, self.parts, self.hops)
        room, held = (
            np.bincount(part_of[nodes], minlength=self.parts)
            for nodes in (view.pool, view.labelled)
        )
        turns = even_turns(count, room, held)
        plan = np.empty(count, np.int64)
        for part in np.unique(turns):
            pool, labelled = (nodes[part_of[nodes] == part] for nodes in (view.pool, view.labelled))
            share = int(np.count_nonzero(turns == part))
            plan[turns == part] = representatives(vectors, pool, labelled, share, view.rng)
        return plan


def even_turns(count: int, room: NDArray[np.intp], held: NDArray[np.intp]) -> NDArray[np.intp]:
    """The part of each pick: the one with the fewest labels that has room, larger ones first."""
    turns, given = np.empty(count, np.intp), np.zeros_like(room)
    for place in range(count):
        turns[place] = np.lexsort((-room, held + given, given == room))[0]
        given[turns[place]] += 1
    return turns


@cached_per_graph
def partition(graph: Graph, parts: int, hops: int) -> NDArray[np.intp]:
    """Modularity communities, of which the smallest joins the most alike until `parts` remain."""
    import networkx as nx

    network = nx.Graph(np.column_stack(sp.triu(graph.adjacency).nonzero()).tolist())
    communities = nx.community.louvain_communities(network, seed=0) if network else []
    groups = [sorted(community) for community in communities]
    if len(isolated := np.flatnonzero(graph.degrees == 0)):
        groups.append(isolated.tolist())

    vectors = propagated_features(graph, hops)
    means = np.array([vectors[group].mean(axis=0) for group in groups])
    while len(groups) > parts:
        smallest = min(range(len(groups)), key=lambda place: len(groups[place]))
        leaving, mean = groups.pop(smallest), means[smallest]
        means = np.delete(means, smallest, axis=0)
        host = np.square(means - mean).sum(axis=1).argmin()
        groups[host] += leaving
        means[host] += (mean - means[host]) * len(leaving) / len(groups[host])

    part_of = np.empty(len(graph), np.intp)
    for part, group in enumerate(groups):
        part_of[group] = part
    return part_of
