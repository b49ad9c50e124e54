"""Dropout, drawn as one bit for each unit."""

import numpy as np

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import LANES, load, store
from graph_al.kernels.lanewise import where_positive, where_set
from graph_al.kernels.linear import Matrix, Rows

_DIGITS = 16  # the binary ones of a rate that count


@kernel
def mix(bits: np.uint32) -> np.uint32:
    """MurmurHash3's finaliser. Hashing a counter needs no state, so it vectorises."""
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))


@kernel
def activate(hidden: Matrix, rows: Rows, rate: float, key: np.uint32) -> None:
    """ReLU and dropout."""
    blocks, scale = hidden.shape[1] // LANES, np.float32(1 / (1 - rate))
    dropped = _random_bits(len(rows) * blocks, rate, key)
    for i, row in enumerate(rows):
        for number in range(blocks):
            block = scale * load(hidden, row, LANES * number)
            kept = where_set(np.uint32(~dropped[blocks * i + number]), block)
            store(hidden, row, LANES * number, where_positive(block, kept))


@kernel
def _random_bits(count: int, rate: float, key: np.uint32) -> Rows:
    """Words in which each bit is set at this rate.

    `or` with a fair bit takes a chance p to (1 + p) / 2, and `and` takes it to p / 2. So the rate's
    binary digits spell it out, from its last 1 on, and a half takes a single draw.
    """
    words, digits = np.zeros(count, np.uint32), int(rate * 2**_DIGITS)
    for place in range(_DIGITS):
        if digits % (2 << place):
            first, one = np.uint32(key + place * count), digits >> place & 1
            for i in range(count):
                fair = mix(mix(np.uint32(first + np.uint32(i))))  # once leaves some bits related
                words[i] = words[i] | fair if one else words[i] & fair
    return words
