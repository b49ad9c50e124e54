"""Compute degree-based node features, which need no fitting and so mean the same on any graph."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

DEGREE_BINS = 12  # one for each power of two; degrees of 2047 and more share the last


def degree_bins(degrees: NDArray[np.integer]) -> NDArray[np.float32]:
    """Encode log2(degree + 1) as (n, DEGREE_BINS) soft one-hot rows.

    A degree is split between the two nearest bins, so that similar degrees get similar rows.
    """
    octave = np.minimum(np.log2(degrees + 1.0), DEGREE_BINS - 1)
    return np.maximum(0, 1 - np.abs(octave[:, None] - np.arange(DEGREE_BINS))).astype(np.float32)


def ring_histograms(adjacency: sp.csr_array) -> NDArray[np.float32]:
    """Compute the expected `degree_bins` after random walks of 0, 1 and 2 steps from each node.

    The result has shape (N, 3 × DEGREE_BINS).
    """
    degrees = np.diff(adjacency.indptr)
    bins = degree_bins(degrees)
    inverse = (1 / np.maximum(degrees, 1)[:, None]).astype(np.float32)
    one_hop = inverse * (adjacency @ bins)
    return np.hstack([bins, one_hop, inverse * (adjacency @ one_hop)])
