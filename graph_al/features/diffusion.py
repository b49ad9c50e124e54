"""Vectors that spread along the edges, one panel of columns at a time."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from graph_al.data.chunked import BFloat16Matrix, Computed, Rows, blocks_of, filled, in_parallel
from graph_al.data.graph import Graph
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.kernels.diffusion import Links, Panels, begin_walk, step, sum_around
from graph_al.kernels.lanes import LANES, padded

_ENTRIES = 2**20  # of the adjacency, that one thread takes at a time


def held(rows: Rows) -> BFloat16Matrix:
    """A copy in memory, which can be spread."""
    count, width = rows.shape
    return filled(BFloat16Matrix(padded(count, width, dtype=np.uint16), width), rows)


def diffuse(graph: Graph, values: Panels, restart: float, steps: int) -> None:
    """Personalised PageRank on Â, in place. It needs room for two more panels."""
    links, shares = links_of(graph), _shares(graph)
    lanes = range(0, values.shape[1], LANES)

    def run(kernel: Any, *arguments: Any) -> None:
        work = partial(kernel, links, values, *arguments)
        list(in_parallel(lambda rows: work(rows.start, rows.stop), shares))

    def walk_through(some: slice) -> None:
        walk, onward = (padded(len(graph), LANES, dtype=values.dtype) for _ in range(2))
        for lane in lanes[some]:
            run(begin_walk, lane, walk)
            for left in reversed(range(steps)):
                run(step, lane, float(restart), walk, onward, not left)
                walk, onward = onward, walk

    # Threads share a large graph's nodes, and a small one's panels.
    groups = 1 if len(shares) > 1 else min(len(lanes), 2)
    list(in_parallel(walk_through, [slice(own, None, groups) for own in range(groups)]))


def diffused_noise(graph: Graph, width: int) -> BFloat16Matrix:
    """Random rows that are alike within a community."""
    rng, probes = (
        np.random.default_rng(0),
        BFloat16Matrix(padded(len(graph), width, dtype=np.uint16), width),
    )
    for rows in blocks_of(len(graph)):
        probes[rows] = rng.random((rows.stop - rows.start, width), np.float32) - 0.5
    diffuse(graph, probes.words, restart=0, steps=1)
    diffuse(graph, probes.words, restart=0.05, steps=16)
    return probes


def sums_around(graph: Graph, values: BFloat16Matrix, factors: Floats) -> Computed:
    """The sum of the rows of each node's neighbours, times its factor. It is read by slices."""
    links = links_of(graph)

    def of(rows: slice) -> Floats:
        sums = np.empty((rows.stop - rows.start, values.words.shape[1]), np.float32)
        for lane in range(0, sums.shape[1], LANES):
            sum_around(links, values.words, lane, rows.start, sums)
        return sums[:, : values.width] * factors[rows, None]

    return Computed(values.shape, of)


@cached_per_graph
def links_of(graph: Graph) -> Links:
    adjacency = graph.adjacency
    return Links(adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32, copy=False))


@cached_per_graph
def _shares(graph: Graph) -> list[slice]:
    """Ranges of nodes with about equally many edges."""
    work = links_of(graph).starts + np.arange(len(graph) + 1)
    ends = np.unique(np.append(work.searchsorted(np.arange(0, work[-1], _ENTRIES)), len(graph)))
    return [slice(*pair) for pair in pairwise(ends.tolist())]
