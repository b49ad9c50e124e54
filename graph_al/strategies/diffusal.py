"""DiffusAL combines uncertainty, diversity and importance under graph diffusion."""

import numpy as np
from pydantic import PositiveInt

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.embedding import propagate, reduced_features
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.clusters import Clusters, pick_nearest
from graph_al.strategies.entropy import pool_entropy
from graph_al.utils.settings import Fraction, settings

_STEPS = 30  # of the diffusion; longer walks weigh little


@settings
class DiffusAL(Strategy):
    """Picks cluster centres, then ranks by entropy × diversity × importance.

    The clusters are k-means clusters of the diffused features. A node's diversity is the share of
    the labels that lie outside its cluster (Gilhuber et al., 2023).

    Attributes:
        restarts: the restart probabilities of the personalised PageRanks that are summed.
        clusters_per_class: the number of clusters, as a multiple of the number of classes.
    """

    restarts: tuple[Fraction, ...]
    clusters_per_class: PositiveInt

    def select(self, view: View, count: int) -> Nodes:
        """Return the unlabelled cluster centres first, and then the highest-scoring nodes."""
        vectors, importance = diffuse_features(view.graph, self.restarts)
        if "clusters" not in view.memory:
            size = min(self.clusters_per_class * view.task.num_classes, len(view.pool))
            clusters = view.memory["clusters"] = Clusters.fit(vectors, size, view.rng)
            centres = clusters.centres_by_size()
            view.memory["seeds"] = pick_nearest(centres, vectors, view.pool, view.rng)
        clusters, seeds = view.memory["clusters"], view.memory["seeds"]

        picks = seeds[np.isin(seeds, view.pool)][:count]
        while len(picks) < count:
            taken = np.concatenate([view.labelled, picks])
            sizes = np.bincount(clusters.assignments[taken], minlength=len(clusters.centres))
            diversity = 1 - sizes[clusters.assignments[view.pool]] / max(len(taken), 1)
            scores = pool_entropy(view) * diversity * importance[view.pool]
            scores[np.isin(view.pool, picks)] = -np.inf
            picks = np.append(picks, view.best(scores, 1))
        return picks


@cached_per_graph
def diffuse_features(graph: Graph, restarts: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Return the diffused features, and each node's importance: its total diffused mass."""
    features = reduced_features(graph)
    values = np.column_stack([features, np.ones(len(graph), np.float32)])
    diffused = np.sum([propagate(graph, values, restart, _STEPS) for restart in restarts], axis=0)
    return diffused[:, :-1], diffused[:, -1]
