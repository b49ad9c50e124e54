"""GRAIN ball-D (Zhang et al., 2021): cover the most nodes with balls in feature space."""

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats, Task
from graph_al.features.embedding import propagate, squared_distances
from graph_al.features.network_inputs import prepare_inputs
from graph_al.features.reduction import WIDTH
from graph_al.kernels.bitsets import Bitsets, count_shared, join_neighbours, packed
from graph_al.strategies.base import Strategy, View
from graph_al.utils.errors import UserError
from graph_al.utils.settings import Fraction, settings

MOST_NODES = 50_000  # it keeps a bit for every pair of nodes, twice
_ROWS_AT_ONCE = 512


@settings
class Grain(Strategy):
    """A pick activates its two-hop neighbours, and each of those covers the nodes in its ball."""

    radius: Fraction

    def check(self, graph: Graph, task: Task) -> None:
        if len(graph) > MOST_NODES:
            raise UserError(
                f"GRAIN compares all pairs of nodes, so it takes at most {MOST_NODES:,}; this "
                f"graph has {len(graph):,}. Choose another strategy."
            )

    def select(self, view: View, count: int) -> Nodes:
        reach = reaches(view.graph, self.radius)
        if "coverage" not in view.memory:
            view.memory["coverage"] = Coverage(reach)
        coverage = view.memory["coverage"]
        picks = np.empty(0, np.int64)
        for _ in range(count):
            gains = coverage.gains_after(reach, np.concatenate([view.labelled, picks]))[view.pool]
            gains[np.isin(view.pool, picks)] = -1
            picks = np.append(picks, view.best(gains, 1))
        return picks


class Coverage:
    """Recounts only the nodes whose state changed since the last question."""

    def __init__(self, reach: Bitsets) -> None:
        self._covered = np.zeros_like(reach[0])
        self._gains = count_shared(reach, ~self._covered)

    def gains_after(self, reach: Bitsets, taken: Nodes) -> NDArray[np.int64]:
        covered = np.bitwise_or.reduce(reach[taken], axis=0)
        self._gains -= count_shared(reach, covered & ~self._covered)
        self._gains += count_shared(reach, self._covered & ~covered)  # picks left unanswered
        self._covered = covered
        return self._gains


@cached_per_graph
def reaches(graph: Graph, radius: float) -> Bitsets:
    """Row i holds the nodes that labelling node i would cover."""
    reach = _balls(_propagated_features(graph), radius)
    for _ in range(2):
        reach = join_neighbours(reach, graph.adjacency.indptr, graph.adjacency.indices)
    return reach


def _propagated_features(graph: Graph) -> Floats:
    """A random projection keeps the distances of Â²X, which a truncated SVD would shrink."""
    features = prepare_inputs(graph, "l1", centre=False).rows
    width = features.shape[1]
    rng = np.random.default_rng(0)
    axes = rng.standard_normal((width, WIDTH)) if width > WIDTH else np.eye(width)
    return propagate(graph, (features @ axes).astype(np.float32), restart=0, steps=2)


def _balls(vectors: Floats, radius: float) -> Bitsets:
    """`radius` is a share of the largest distance."""
    blocks = np.array_split(vectors, -(-len(vectors) // _ROWS_AT_ONCE))
    limit = radius**2 * max(squared_distances(block, vectors).max() for block in blocks)
    return np.vstack([packed(squared_distances(block, vectors) <= limit) for block in blocks])
