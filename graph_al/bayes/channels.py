"""Several descriptions of each node, side by side. The answers will tell which ones to trust."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.bayes.aspects import aspect_width, aspects
from graph_al.data.embedding import (
    WIDTH,
    diffused,
    diffused_noise,
    principal_components,
    reduced_features,
    summary,
    unit_length,
)
from graph_al.data.graph import Graph, Nodes
from graph_al.data.structure import ring_histograms
from graph_al.data.task import Floats

SMOOTH = ("coarse", "medium", "fine")
_WIDTHS = {"smooth": 64, "own": 48, "neighbours": 32, "community": 48, "role": 16, "constant": 1}
COMMON = (*SMOOTH, *_WIDTHS)  # the other channels are those of single blocks and relations
_BYTES_PER_EDGE = 80
_PROBES = 128
_FULL_AGREEMENT = 0.3


@dataclass(frozen=True, eq=False)
class Channels:
    """Channel c holds the columns of `vectors` where `owners == c`.

    The model reads through the three methods alone, so a large graph's channels can stay on disk.
    """

    names: list[str]
    vectors: Floats  # (N, D)
    owners: NDArray[np.intp]  # (D,)
    spreads: NDArray[np.float64]  # (D,): each column's mean square
    homophily: float  # as far as the features tell: 0 if neighbours are unlike, 1 if alike
    wide: NDArray[np.float16]  # (N, 2, F): the own and the diffused features, unabridged
    starts: NDArray[np.int64]  # (N + 1,): where each node's row of Â starts in the next two
    neighbours: NDArray[np.int32]
    ties: Floats

    def __len__(self) -> int:
        return len(self.vectors)

    def rows(self, nodes: Nodes) -> Floats:
        return self.vectors[nodes]

    def wide_rows(self, nodes: Nodes) -> NDArray[np.float16]:
        return self.wide[nodes]

    def local_rows(self, nodes: Nodes) -> sp.csr_array:
        """(n, N): their rows of Â, at unit length."""
        entries, starts = entries_of(self.starts, nodes)
        parts = self.ties[entries], self.neighbours[entries], starts
        return sp.csr_array(parts, (len(nodes), len(self)))


def channels(graph: Graph, detail: int) -> Channels:
    """`detail` multiplies the widths of the channels, for tasks with many classes."""
    features = graph.derived(reduced_features)
    wide = np.empty((len(graph), 2, features.shape[1]), np.float16)
    parts = dict(_descriptions(graph, features, detail, wide))
    parts |= aspects(graph, features, detail)
    homophily = np.clip(_agreement(graph, parts["own"][:, :8]) / _FULL_AGREEMENT, 0, 1)
    names, widths = list(parts), [part.shape[1] for part in parts.values()]
    vectors = np.concatenate(list(parts.values()), axis=1, dtype=np.float32)
    parts.clear()
    owners = np.repeat(np.arange(len(names)), widths)
    spreads = np.einsum("ij,ij->j", vectors, vectors, dtype=np.float64) / len(graph)
    return Channels(names, vectors, owners, spreads, float(homophily), wide, *_local(graph))


def memory_needed(graph: Graph, detail: int) -> int:
    """In bytes. At its peak, building holds the channels twice, the features, and the edges."""
    features = min(sum(block.width for block in graph.blocks), WIDTH)
    floats = 2 * ((sum(_WIDTHS.values()) + aspect_width(graph)) * detail + features)
    return 4 * floats * len(graph) + _BYTES_PER_EDGE * sum(map(len, graph.relations))


def entries_of(starts: NDArray[np.int64], nodes: Nodes) -> tuple[Nodes, Nodes]:
    """Where the entries of some rows of a sparse matrix lie, and where each starts among them."""
    lengths = starts[nodes + 1] - starts[nodes]
    own = np.append(0, lengths.cumsum())
    return np.repeat(starts[nodes] - own[:-1], lengths) + np.arange(own[-1]), own


def _descriptions(
    graph: Graph, features: Floats, detail: int, wide: NDArray[np.float16]
) -> Iterator[tuple[str, Floats]]:
    """Also fills in `wide`."""
    widths = {name: width * detail for name, width in _WIDTHS.items()}

    # Neighbours share classes. Three bands, as few classes may need only the coarsest.
    smooth = diffused(graph, features, restart=0.1, steps=10)
    wide[:, 0], wide[:, 1] = unit_length(features), unit_length(smooth)
    smooth = summary(smooth, widths["smooth"])
    yield from zip(SMOOTH, np.hsplit(smooth, [8 * detail, 24 * detail]), strict=True)

    # The edges mean nothing.
    yield "own", summary(features, widths["own"])

    # Classes differ in size.
    yield "constant", np.ones((len(graph), _WIDTHS["constant"]), np.float32)
    if not graph.adjacency.nnz:
        return

    # Neighbours tell a node's class without sharing it.
    scale = (graph.degrees[:, None] + 1).astype(np.float32) ** -0.5
    yield "neighbours", summary(scale * (graph.adjacency @ features), widths["neighbours"])

    # The features mean nothing.
    yield "community", summary(diffused_noise(graph, _PROBES), widths["community"])

    # Classes are roles, such as hub or leaf.
    rings = ring_histograms(graph.adjacency)
    yield "role", unit_length(principal_components(rings, _WIDTHS["role"]))


def _local(graph: Graph) -> tuple[NDArray[np.int64], NDArray[np.int32], Floats]:
    matrix = graph.propagation
    lengths = np.sqrt(np.add.reduceat(np.square(matrix.data), matrix.indptr[:-1]))
    ties = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), ties


def _agreement(graph: Graph, features: Floats) -> float:
    """The correlation between a node's features and those of a random neighbour."""
    linked = graph.degrees > 0
    around = (graph.adjacency @ features)[linked] / graph.degrees[linked, None]
    return float((features[linked] * around).sum() / (np.square(features[linked]).sum() + 1e-30))
