"""Short dense vectors for nodes: the steps that label-free embeddings are made of."""

import numpy as np

from graph_al.data.chunked import Rows, mapped, whole
from graph_al.data.graph import Graph
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.pca import principal_components
from graph_al.features.reduction import ROUNDING, reduced_rows

_CONTRAST = 0.5


@cached_per_graph
def reduced_features(graph: Graph) -> Floats:
    """(N, at most WIDTH), centred: all blocks, each scaled and reduced as its kind requires."""
    return whole(reduced_rows(graph))


def propagate(graph: Graph, values: Floats, restart: float, steps: int) -> Floats:
    """Personalised PageRank on Â, cut off after `steps`. Without restarts it is Â^steps."""
    from graph_al.features.diffusion import diffuse
    from graph_al.kernels.lanes import padded

    width = values.shape[1]
    spread = padded(len(graph), width)
    spread[:, :width] = values
    diffuse(graph, spread, restart, steps)
    return np.ascontiguousarray(spread[:, :width])


def summary(rows: Rows, width: int) -> Rows:
    """Rows of unit length. Weak components, which are mostly noise, are weakened further."""
    return mapped(normalise_rows, principal_components(rows, width, _CONTRAST))


def centred(vectors: Floats) -> Floats:
    return vectors - vectors.mean(axis=0, dtype=np.float64).astype(np.float32)


def normalise_rows(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    lengths[lengths <= ROUNDING] = np.inf
    return vectors / lengths


def squared_distances(left: Floats, right: Floats) -> Floats:
    """(len(left), len(right)), by one matrix product, so a zero may come out slightly negative."""
    squares = (-2 * left) @ right.T
    squares += np.einsum("ij,ij->i", left, left)[:, None]
    squares += np.einsum("ij,ij->i", right, right)
    return squares
