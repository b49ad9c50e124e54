"""Ranks many scores by sorting them with their indices attached, which is faster than `argsort`."""

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel

_SHIFT, _INDEX_MASK, _SIGN = np.uint64(32), np.uint64(2**32 - 1), np.uint32(2**31)


def compute_percentile_ranks(scores: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return, for each score, the fraction of all scores that are strictly below it."""
    keys = _make_sort_keys(np.ascontiguousarray(scores).view(np.uint32))
    keys.sort()
    return _rank_sorted_keys(keys)


@kernel
def _make_sort_keys(bits: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Pack each float's bits and its index into one integer that sorts as the float does.

    The high half preserves the floats' order, and the low half is the index.
    """
    keys = np.empty(len(bits), np.uint64)
    for index in range(len(bits)):
        size = np.uint64(bits[index] & ~_SIGN)
        ordered = np.uint64(_SIGN) - size if bits[index] & _SIGN else np.uint64(_SIGN) + size
        keys[index] = ordered << _SHIFT | np.uint64(index)
    return keys


@kernel
def _rank_sorted_keys(ascending: NDArray[np.uint64]) -> NDArray[np.float64]:
    """Compute the fraction of scores below each key's, and return these in the original order."""
    ranks, below, previous = np.empty(len(ascending)), 0, np.uint64(0)
    for rank, key in enumerate(ascending):
        below = rank if key >> _SHIFT != previous else below
        ranks[key & _INDEX_MASK], previous = below / len(ascending), key >> _SHIFT
    return ranks
