"""GRAIN (ball-D) picks the nodes that cover the most others with balls in feature space."""

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats, Task
from graph_al.features.embedding import propagate, squared_distances
from graph_al.features.network_inputs import prepare_inputs
from graph_al.features.reduction import MAX_WIDTH
from graph_al.kernels.bitsets import Bitsets, count_shared, join_neighbours, pack_bitsets
from graph_al.strategies.base import Strategy, View
from graph_al.utils.errors import UserError
from graph_al.utils.settings import Fraction, settings

MAX_NODES = 50_000  # memory grows as two bits for every pair of nodes
_CHUNK_ROWS = 512


@settings
class Grain(Strategy):
    """Greedily maximises the number of covered nodes (Zhang et al., 2021; the ball-D variant).

    A pick activates the nodes within two hops, and each of those covers the nodes in its ball of
    propagated features.

    Attributes:
        radius: the radius of a ball, as a share of the largest distance between two nodes.
    """

    radius: Fraction

    def check(self, graph: Graph, task: Task) -> None:
        """Raise a `UserError` if the graph has more than `MAX_NODES` nodes."""
        if len(graph) > MAX_NODES:
            raise UserError(
                f"GRAIN compares all pairs of nodes, so it takes at most {MAX_NODES:,}; this "
                f"graph has {len(graph):,}. Choose another strategy."
            )

    def select(self, view: View, count: int) -> Nodes:
        """Pick, one at a time, the node that covers the most uncovered nodes."""
        covers = coverage_sets(view.graph, self.radius)
        if "coverage" not in view.memory:
            view.memory["coverage"] = CoverageGains(covers)
        coverage = view.memory["coverage"]
        picks = np.empty(0, np.int64)
        for _ in range(count):
            gains = coverage.gains_after(covers, np.concatenate([view.labelled, picks]))[view.pool]
            gains[np.isin(view.pool, picks)] = -1
            picks = np.append(picks, view.best(gains, 1))
        return picks


class CoverageGains:
    """Tracks how many uncovered nodes each node would cover, updating only what changed."""

    def __init__(self, covers: Bitsets) -> None:
        self._covered = np.zeros_like(covers[0])
        self._gains = count_shared(covers, ~self._covered)

    def gains_after(self, covers: Bitsets, taken: Nodes) -> NDArray[np.int64]:
        """Return the (N,) counts of nodes that each node would cover beyond what `taken` covers."""
        covered = np.bitwise_or.reduce(covers[taken], axis=0)
        self._gains -= count_shared(covers, covered & ~self._covered)
        self._gains += count_shared(covers, self._covered & ~covered)  # picks left unanswered
        self._covered = covered
        return self._gains


@cached_per_graph
def coverage_sets(graph: Graph, radius: float) -> Bitsets:
    """Return a bit matrix whose row i holds the nodes that labelling node i would cover."""
    covers = _balls(_projected_features(graph), radius)
    for _ in range(2):
        covers = join_neighbours(covers, graph.adjacency.indptr, graph.adjacency.indices)
    return covers


def _projected_features(graph: Graph) -> Floats:
    """Return Â²X, randomly projected if it is wide. A truncated SVD would shrink the distances."""
    features = prepare_inputs(graph, "l1", False).rows  # not centred
    width = features.shape[1]
    rng = np.random.default_rng(0)
    axes = rng.standard_normal((width, MAX_WIDTH)) if width > MAX_WIDTH else np.eye(width)
    return propagate(graph, (features @ axes).astype(np.float32), restart=0, steps=2)


def _balls(vectors: Floats, radius: float) -> Bitsets:
    """Return a bit matrix of the pairs within `radius` times the largest distance."""
    chunks = np.array_split(vectors, -(-len(vectors) // _CHUNK_ROWS))
    limit = radius**2 * max(squared_distances(chunk, vectors).max() for chunk in chunks)
    return np.vstack([pack_bitsets(squared_distances(chunk, vectors) <= limit) for chunk in chunks])
