"""Several descriptions of each node, side by side. The answers will tell which ones to trust."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graph_al.data.embedding import (
    WIDTH,
    diffused,
    principal_components,
    reduced_features,
    unit_length,
)
from graph_al.data.graph import Graph, Nodes
from graph_al.data.structure import ring_histograms
from graph_al.data.task import Floats

SMOOTH = ("coarse", "medium", "fine")
_WIDTHS = {"smooth": 64, "own": 48, "neighbours": 32, "community": 48, "role": 16, "constant": 1}
_BYTES_PER_EDGE = 80

_CONTRAST = 0.5  # weak principal components are mostly noise, which a few labels would fit
_PROBES = 128
_FULL_AGREEMENT = 0.3


@dataclass(frozen=True, eq=False)
class Channels:
    """Channel c holds the columns of `vectors` where `owners == c`."""

    names: list[str]
    vectors: Floats  # (N, D)
    owners: NDArray[np.intp]  # (D,)
    spreads: NDArray[np.float64]  # (D,): each column's mean square
    homophily: float  # as far as the features tell: 0 if neighbours are unlike, 1 if alike

    def __len__(self) -> int:
        return len(self.vectors)

    def rows(self, nodes: Nodes) -> Floats:
        """The model reads through this alone, so a large graph's channels can stay on disk."""
        return self.vectors[nodes]


def channels(graph: Graph, detail: int) -> Channels:
    """`detail` multiplies the widths of the channels, for tasks with many classes."""
    parts = dict(_descriptions(graph, detail))
    owners = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts.values()])
    vectors = np.concatenate(list(parts.values()), axis=1, dtype=np.float32)
    spreads = np.einsum("ij,ij->j", vectors, vectors, dtype=np.float64) / len(graph)
    homophily = np.clip(_agreement(graph, parts["own"][:, :8]) / _FULL_AGREEMENT, 0, 1)
    return Channels(list(parts), vectors, owners, spreads, float(homophily))


def memory_needed(graph: Graph, detail: int) -> int:
    """In bytes. At its peak, building holds the channels and the features twice, and the edges."""
    features = min(sum(block.width for block in graph.blocks), WIDTH)
    floats = 2 * (sum(_WIDTHS.values()) * detail + features)
    return 4 * floats * len(graph) + _BYTES_PER_EDGE * sum(map(len, graph.relations))


def _descriptions(graph: Graph, detail: int) -> Iterator[tuple[str, Floats]]:
    def summary(vectors: Floats, name: str) -> Floats:
        return unit_length(principal_components(vectors, _WIDTHS[name] * detail, _CONTRAST))

    features = graph.derived(reduced_features)

    # Neighbours share classes. Three bands, as few classes may need only the coarsest.
    smooth = summary(diffused(graph, features, restart=0.1, steps=10), "smooth")
    yield from zip(SMOOTH, np.hsplit(smooth, [8 * detail, 24 * detail]), strict=True)

    # The edges mean nothing.
    yield "own", summary(features, "own")

    # Classes differ in size.
    yield "constant", np.ones((len(graph), _WIDTHS["constant"]), np.float32)
    if not graph.adjacency.nnz:
        return

    # Neighbours tell a node's class without sharing it.
    scale = (graph.degrees[:, None] + 1).astype(np.float32) ** -0.5
    yield "neighbours", summary(scale * (graph.adjacency @ features), "neighbours")

    # The features mean nothing: diffused noise is alike within a community.
    yield "community", summary(unit_length(_diffused_noise(graph)), "community")

    # Classes are roles, such as hub or leaf.
    rings = ring_histograms(graph.adjacency)
    yield "role", unit_length(principal_components(rings, _WIDTHS["role"]))


def _diffused_noise(graph: Graph) -> Floats:
    probes = np.random.default_rng(0).standard_normal((len(graph), _PROBES), np.float32)
    probes = graph.propagation @ probes
    return diffused(graph, probes, restart=0.05, steps=16)


def _agreement(graph: Graph, features: Floats) -> float:
    """The correlation between a node's features and those of a random neighbour."""
    linked = graph.degrees > 0
    around = (graph.adjacency @ features)[linked] / graph.degrees[linked, None]
    return float((features[linked] * around).sum() / (np.square(features[linked]).sum() + 1e-30))
