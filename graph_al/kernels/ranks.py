"""Ranks of many scores. Sorting them with their places attached is faster than `argsort`."""

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel

_HALF, _PLACE, _SIGN = np.uint64(32), np.uint64(2**32 - 1), np.uint32(2**31)


def shares_below(scores: NDArray[np.float32]) -> NDArray[np.float64]:
    """The share of scores that lie strictly below each."""
    keys = _keys(np.ascontiguousarray(scores).view(np.uint32))
    keys.sort()
    return _shares(keys)


@kernel
def _keys(bits: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """In the high half, a number that is ordered as the float is; in the low half, its place."""
    keys = np.empty(len(bits), np.uint64)
    for place in range(len(bits)):
        size = np.uint64(bits[place] & ~_SIGN)
        ordered = np.uint64(_SIGN) - size if bits[place] & _SIGN else np.uint64(_SIGN) + size
        keys[place] = ordered << _HALF | np.uint64(place)
    return keys


@kernel
def _shares(ascending: NDArray[np.uint64]) -> NDArray[np.float64]:
    shares, below, previous = np.empty(len(ascending)), 0, np.uint64(0)
    for rank, key in enumerate(ascending):
        below = rank if key >> _HALF != previous else below
        shares[key & _PLACE], previous = below / len(ascending), key >> _HALF
    return shares
