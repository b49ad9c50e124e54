"""Compile struc2vec's inner loops: ring degree sequences, their distances, and random walks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel
from graph_al.kernels.linalg import CSRMatrix
from graph_al.kernels.simd import LINE_FLOATS, load_line, store
from graph_al.kernels.vector_math import maximum, minimum

Integers = NDArray[np.int64]
_STAY_PROBABILITY = 0.3  # that a walk takes its next step without another change of layer
_PAD = np.float32(1e15)  # a degree past the end of a sequence, which no path can afford


class RingDegrees(NamedTuple):
    """Holds run-length coded degree sequences. Ring k of node v is entry v × layers + k.

    Ring k is the set of nodes at distance k from v.
    """

    starts: Integers
    degrees: NDArray[np.float32]
    counts: NDArray[np.float32]


class Multilayer(NamedTuple):
    """Holds each node's partners in CSR form, with (layers, pairs) cumulative edge weights."""

    starts: Integers
    partners: Integers
    cumulative: NDArray[np.float64]
    p_up: NDArray[np.float64]  # (layers, N): the probability that a change of layer goes up
    top_layer: Integers  # the highest layer in which the node has a partner


@kernel
def ring_sequences(adjacency: CSRMatrix, layers: int) -> RingDegrees:
    """Compute the sorted degrees of each node's first `layers` rings, by breadth-first search."""
    degree = np.diff(adjacency.starts).astype(np.int64)
    size = len(degree)
    visitor, queue = np.full(size, -1), np.empty(size, np.int64)
    histogram = np.zeros(degree.max() + 1, np.int64)
    ends, degrees, counts = [0], [np.float32(0)][:0], [np.float32(0)][:0]
    for root in range(size):
        visitor[root], queue[0], first, last = root, root, 0, 1
        for layer in range(layers):
            ring, highest = queue[first:last], 0
            for node in ring:
                histogram[degree[node]] += 1
                highest = max(highest, degree[node])
            for value in range(highest + 1):
                if histogram[value]:
                    degrees.append(np.float32(value))
                    counts.append(np.float32(histogram[value]))
                    histogram[value] = 0
            ends.append(len(degrees))
            first = last
            if layer + 1 < layers:
                last = _visit_neighbours(adjacency, ring, root, visitor, queue, last)
    return RingDegrees(np.array(ends), np.array(degrees), np.array(counts))


@kernel
def _visit_neighbours(
    adjacency: CSRMatrix, ring: Integers, root: int, visitor: Integers, queue: Integers, last: int
) -> int:
    """Queue the neighbours of `ring` that `root` has not visited, and return the queue's end."""
    starts, neighbours, _ = adjacency
    for node in ring:
        for entry in range(starts[node], starts[node + 1]):
            if visitor[neighbours[entry]] != root:
                visitor[neighbours[entry]] = root
                queue[last] = neighbours[entry]
                last += 1
    return last


@kernel
def dtw_distance(rings: RingDegrees, one: int, other: int) -> float:
    """Return the dynamic time warping distance between two degree sequences.

    Matching two degrees costs (max + ½) / (min + ½) − 1 times the larger count. The cells of an
    antidiagonal do not depend on each other, so they are filled a vector at a time.
    """
    starts, degrees, counts = rings
    height, width = starts[one + 1] - starts[one], starts[other + 1] - starts[other]
    space = np.full((7, max(height, width) + LINE_FLOATS + 1), np.inf, np.float32)
    for i in range(space.shape[1]):
        down, across = starts[one] + i, starts[other + 1] - 1 - i  # as along an antidiagonal
        space[0, i], space[1, i] = (degrees[down], counts[down]) if i < height else (_PAD, _PAD)
        space[2, i], space[3, i] = (degrees[across], counts[across]) if i < width else (_PAD, _PAD)

    now, last, before = 4, 5, 6  # antidiagonals, with the cell of row i at i + 1
    space[before, 0] = 0
    for diagonal in range(height + width - 1):
        for i in range(max(diagonal - width + 1, 0), min(diagonal + 1, height), LINE_FLOATS):
            j = width - 1 - diagonal + i
            left, right = load_line(space, 0, i), load_line(space, 2, j)
            low, high = minimum(left, right), maximum(left, right)
            count = maximum(load_line(space, 1, i), load_line(space, 3, j))
            beside = minimum(load_line(space, last, i), load_line(space, last, i + 1))
            nearest = minimum(beside, load_line(space, before, i))
            store(space, now, i + 1, (high - low) / (low + 0.5) * count + nearest)
        space[before, 0] = np.inf
        now, last, before = before, now, last
    return space[last, height]


@kernel
def structural_distances(rings: RingDegrees, layers: int, pairs: Integers) -> NDArray[np.float64]:
    """Return the (layers, pairs) distances f_k: the sums of the rings' distances up to ring k.

    f_k is infinite from the first ring that either node lacks.
    """
    starts = rings.starts
    distances = np.full((layers, len(pairs)), np.inf)
    for pair in range(len(pairs)):
        distance = 0.0
        for layer in range(layers):
            one, other = pairs[pair, 0] * layers + layer, pairs[pair, 1] * layers + layer
            if starts[one] == starts[one + 1] or starts[other] == starts[other + 1]:
                break
            distance += dtw_distance(rings, one, other)
            distances[layer, pair] = distance
    return distances


@kernel
def random_walks(
    graph: Multilayer, origins: Integers, length: int, rng: np.random.Generator
) -> NDArray[np.int32]:
    """Return a random walk of `length` nodes on the multilayer graph from each origin."""
    starts, partners, cumulative, p_up, top_layer = graph
    walks = np.empty((len(origins), length), np.int32)
    for row, node in enumerate(origins):
        walks[row, 0], layer = node, 0
        for step in range(1, length):
            while rng.random() >= _STAY_PROBABILITY:
                upwards = rng.random() < p_up[layer, node]
                layer = min(layer + 1, top_layer[node]) if upwards else max(layer - 1, 0)
            sums = cumulative[layer, starts[node] : starts[node + 1]]
            drawn = np.searchsorted(sums, rng.random() * sums[-1], side="right")
            walks[row, step] = node = partners[starts[node] + drawn]
    return walks
