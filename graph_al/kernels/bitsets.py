"""Represents sets of nodes as bitsets: one row per set, with 64 nodes per word."""

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel

Bitsets = NDArray[np.uint64]

_PAIRS, _NIBBLES, _BYTES, _ONES = (np.uint64((2**64 - 1) // n) for n in (3, 5, 17, 255))


def pack_bitsets(members: NDArray[np.bool_]) -> Bitsets:
    """Pack each row of a boolean matrix into a bitset."""
    octets = np.packbits(members, axis=1)
    return np.pad(octets, [(0, 0), (0, -octets.shape[1] % 8)]).view(np.uint64)


@kernel
def join_neighbours(sets: Bitsets, starts: NDArray[np.int32], cols: NDArray[np.int32]) -> Bitsets:
    """Return the union of each node's set with its neighbours' sets.

    `starts` and `cols` are the row offsets and column indices of a CSR adjacency matrix.
    """
    joined = sets.copy()
    for node in range(len(sets)):
        for neighbour in cols[starts[node] : starts[node + 1]]:
            for word in range(sets.shape[1]):
                joined[node, word] |= sets[neighbour, word]
    return joined


@kernel
def count_shared(sets: Bitsets, other: Bitsets) -> NDArray[np.int64]:
    """Count the members that each of `sets` shares with the single set `other`."""
    counts, words = np.zeros(len(sets), np.int64), np.flatnonzero(other)
    for row in range(len(sets)):
        for word in words:
            counts[row] += _popcount(sets[row, word] & other[word])
    return counts


@kernel
def _popcount(word: np.uint64) -> np.int64:
    """Count the set bits. LLVM recognises this idiom, and compiles it to one instruction."""
    word -= (word >> np.uint64(1)) & _PAIRS
    word = (word & _NIBBLES) + ((word >> np.uint64(2)) & _NIBBLES)
    word = (word + (word >> np.uint64(4))) & _BYTES
    return np.int64((word * _ONES) >> np.uint64(56))
