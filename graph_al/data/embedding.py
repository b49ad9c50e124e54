"""Short dense vectors for nodes: the steps that label-free embeddings are made of."""

import numpy as np
import scipy.sparse as sp

from graph_al.data.graph import Graph
from graph_al.data.task import Floats

WIDTH = 256
_MEASURED = 0.9  # a matrix with this share of non-zeros holds measurements, not counts
_ROUNDING = 1e-6  # what float32 leaves of a vector that ought to be zero


def reduced_features(graph: Graph) -> Floats:
    """(N, at most WIDTH), centred. Counts get TF-IDF weights, and measurements one scale."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils.extmath import randomized_svd

    features = graph.features.astype(np.float64)  # squares of large features overflow float32
    if features.nnz > _MEASURED * np.prod(features.shape):
        rows = StandardScaler().fit_transform(features.toarray()) / np.sqrt(features.shape[1])
    else:
        rows = TfidfTransformer().fit_transform(sp.csr_matrix(features))
    rows = rows.astype(np.float32)
    if rows.shape[1] > WIDTH:
        rows = rows @ randomized_svd(rows, WIDTH, n_iter=2, random_state=0)[2].T
    return centred(rows.toarray() if sp.issparse(rows) else rows)


def diffused(graph: Graph, values: Floats, restart: float, steps: int) -> Floats:
    """Personalised PageRank on Â, cut off after `steps`. Without restarts it is Â^steps."""
    onward, restarted = np.float32(1 - restart) * graph.propagation, np.float32(restart) * values
    for _ in range(steps):
        values = onward @ values
        values += restarted
    return values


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
