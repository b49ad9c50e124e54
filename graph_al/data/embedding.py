"""Short dense vectors for nodes: the steps that label-free embeddings are made of."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from graph_al.data.graph import Graph
from graph_al.data.task import Floats

WIDTH = 256
LARGE = 100_000  # from this many nodes on, work goes by blocks of rows, to bound its memory
_BLOCK = 20_000
_THREADS = 2
_MEASURED = 0.9  # a matrix with this share of non-zeros holds measurements, not counts
_ROUNDING = 1e-6  # what float32 leaves of a vector that ought to be zero


def reduced_features(graph: Graph) -> Floats:
    """(N, at most WIDTH), centred. Counts get TF-IDF weights, and measurements one scale."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils.extmath import randomized_svd

    features, blocks = graph.features, _blocks(graph)

    def doubles(block: slice) -> sp.csr_matrix:
        return sp.csr_matrix(features[block], dtype=np.float64)  # large squares overflow float32

    rows: Any  # dense or sparse
    if features.nnz > _MEASURED * np.prod(features.shape):
        scaler, rows = StandardScaler(), np.empty(features.shape, np.float32)
        for block in blocks:
            scaler.partial_fit(doubles(block).toarray())
        for block in blocks:
            rows[block] = scaler.transform(doubles(block).toarray()) / np.sqrt(features.shape[1])
    else:
        weights = TfidfTransformer().fit(doubles(slice(None)))
        rows = sp.vstack([weights.transform(doubles(own)).astype(np.float32) for own in blocks])
    if rows.shape[1] > WIDTH:
        rows = rows @ randomized_svd(rows, WIDTH, n_iter=2, random_state=0)[2].T
    return centred(rows.toarray() if sp.issparse(rows) else rows)


def diffused(graph: Graph, values: Floats, restart: float, steps: int) -> Floats:
    """Personalised PageRank on Â, cut off after `steps`. Without restarts it is Â^steps."""
    if len(graph) >= LARGE:
        return _diffused_by_blocks(graph, values, restart, steps)
    onward, restarted = np.float32(1 - restart) * graph.propagation, np.float32(restart) * values
    for _ in range(steps):
        values = onward @ values
        values += restarted
    return values


def _diffused_by_blocks(graph: Graph, start: Floats, restart: float, steps: int) -> Floats:
    """In two buffers, and by a kernel that is worth compiling only at this size."""
    from graph_al.kernels.diffusion import diffuse
    from graph_al.kernels.linear import Sparse

    matrix, blocks = Sparse.of(graph.propagation), _blocks(graph)
    firsts, ends = [own.start for own in blocks], [own.stop for own in blocks]
    values = start = np.ascontiguousarray(start, np.float32)
    buffers = np.empty_like(start), np.empty_like(start)
    with ThreadPoolExecutor(_THREADS) as pool:
        for step in range(steps):
            advance = partial(diffuse, matrix, float(restart), start, values, buffers[step % 2])
            list(pool.map(advance, firsts, ends))
            values = buffers[step % 2]
    return values


def _blocks(graph: Graph) -> list[slice]:
    size = _BLOCK if len(graph) >= LARGE else len(graph)
    return [slice(first, min(first + size, len(graph))) for first in range(0, len(graph), size)]


def principal_components(vectors: Floats, count: int, contrast: float = 0) -> Floats:
    """The leading ones first, each times its relative deviation to the power of `contrast`."""
    vectors = centred(vectors)
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    variances, axes = variances[::-1][:count].clip(0) + 1e-30, axes[:, ::-1][:, :count]
    return vectors @ (axes * (variances / variances[0]) ** (contrast / 2)).astype(np.float32)


def centred(vectors: Floats) -> Floats:
    return vectors - vectors.mean(axis=0, dtype=np.float64).astype(np.float32)


def unit_length(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    lengths[lengths <= _ROUNDING] = np.inf
    return vectors / lengths


def squared_distances(left: Floats, right: Floats) -> Floats:
    """(len(left), len(right)), by one matrix product, so a zero may come out slightly negative."""
    squares = (-2 * left) @ right.T
    squares += np.einsum("ij,ij->i", left, left)[:, None]
    squares += np.einsum("ij,ij->i", right, right)
    return squares
