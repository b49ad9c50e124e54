"""DiffusAL (Gilhuber et al., 2023): uncertain, from a neglected cluster, and influential."""

import numpy as np
from pydantic import PositiveInt

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.embedding import propagate, reduced_features
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.clusters import Clusters, nodes_nearest
from graph_al.strategies.entropy import pool_entropy
from graph_al.utils.settings import Fraction, settings

_STEPS = 30  # of the diffusion, by when the farthest walks weigh little


@settings
class DiffusAL(Strategy):
    restarts: tuple[Fraction, ...]
    clusters_per_class: PositiveInt

    def select(self, view: View, count: int) -> Nodes:
        vectors, importance = diffusion(view.graph, self.restarts)
        if "clusters" not in view.memory:
            wanted = min(self.clusters_per_class * view.task.num_classes, len(view.pool))
            clusters = view.memory["clusters"] = Clusters.of(vectors, wanted, view.rng)
            centres = clusters.largest_first()
            view.memory["starts"] = nodes_nearest(centres, vectors, view.pool, view.rng)
        clusters, starts = view.memory["clusters"], view.memory["starts"]

        picks = starts[np.isin(starts, view.pool)][:count]
        while len(picks) < count:
            taken = np.concatenate([view.labelled, picks])
            sizes = np.bincount(clusters.owners[taken], minlength=len(clusters.centres))
            neglect = 1 - sizes[clusters.owners[view.pool]] / max(len(taken), 1)
            scores = pool_entropy(view) * neglect * importance[view.pool]
            scores[np.isin(view.pool, picks)] = -np.inf
            picks = np.append(picks, view.best(scores, 1))
        return picks


@cached_per_graph
def diffusion(graph: Graph, restarts: tuple[float, ...]) -> tuple[Floats, Floats]:
    """The diffused features, and each node's importance: how much of it reaches the others."""
    features = reduced_features(graph)
    values = np.column_stack([features, np.ones(len(graph), np.float32)])
    spread = np.sum([propagate(graph, values, restart, _STEPS) for restart in restarts], axis=0)
    return spread[:, :-1], spread[:, -1]
