"""Structural features that need no fitting, and so mean the same on every graph."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

DEGREE_BINS = 12  # octaves; degrees of 2047 and more share the last


def degree_bins(degrees: NDArray[np.integer]) -> NDArray[np.float32]:
    """(n, bins). A degree is shared between the two nearest, so like degrees get like features."""
    octave = np.minimum(np.log2(degrees + 1.0), DEGREE_BINS - 1)
    return np.maximum(0, 1 - np.abs(octave[:, None] - np.arange(DEGREE_BINS))).astype(np.float32)


def ring_histograms(adjacency: sp.csr_array) -> NDArray[np.float32]:
    """(N, 3 × bins): the `degree_bins` of a node and of the ends of its one- and two-step walks."""
    degrees = np.diff(adjacency.indptr)
    own = degree_bins(degrees)
    share = (1 / np.maximum(degrees, 1)[:, None]).astype(np.float32)
    first = share * (adjacency @ own)
    return np.hstack([own, first, share * (adjacency @ first)])
