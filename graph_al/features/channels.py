"""Several descriptions of each node, side by side. The answers will tell which ones to trust."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.chunked import Table, widened
from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats

SMOOTH = ("coarse", "medium", "fine")
WIDTHS = {"smooth": 64, "own": 48, "constant": 1, "neighbours": 32, "community": 48, "role": 16}
COMMON = (*SMOOTH, *WIDTHS)  # the other channels are those of single blocks and relations

# Gives room for a table of some shape and type. One without a name is needed only while building.
Allocate = Callable[[str | None, tuple[int, int], Any], Table]


@dataclass(frozen=True, eq=False)
class Channels:
    """Channel c holds the columns of `vectors` where `owners == c`.

    The model reads through the methods alone, so a large graph's tables can stay on disk.
    """

    names: list[str]
    owners: NDArray[np.intp]  # (D,)
    spreads: NDArray[np.float64]  # (D,): each column's mean square
    homophily: float  # as far as the features tell: 0 if neighbours are unlike, 1 if alike
    vectors: Table  # (N, D), as the words of `Halves`
    own: Table  # (N, F), likewise: the features, unabridged and at unit length
    smooth: Table  # (N, F), likewise: the diffused ones
    spans: Table  # (N, 2): where each node's row of Â starts and ends in `entries`
    entries: Table  # (nnz, 2): a neighbour, and the bits of its float32 weight

    def __len__(self) -> int:
        return self.vectors.shape[0]

    def columns(self, name: str) -> slice:
        """Those of one channel; none if the graph lacks it."""
        if name not in self.names:
            return slice(0)
        owner = self.names.index(name)
        return slice(*self.owners.searchsorted([owner, owner + 1]).tolist())

    def degrees(self, nodes: Nodes) -> Nodes:
        firsts, ends = self.spans[nodes].T
        return ends - firsts - 1

    def rows(self, nodes: Nodes) -> Floats:
        """(n, D)."""
        return widened(self.vectors[nodes])

    def wide_rows(self, nodes: Nodes) -> Floats:
        """(n, 2, F): the own and the diffused features."""
        return widened(np.stack([self.own[nodes], self.smooth[nodes]], axis=1))

    def local_rows(self, nodes: Nodes) -> sp.csr_array:
        """(n, N): their rows of Â, at unit length."""
        firsts, ends = self.spans[nodes].T
        starts = np.append(0, (ends - firsts).cumsum())
        places = np.repeat(firsts - starts[:-1], ends - firsts) + np.arange(starts[-1])
        neighbours, ties = self.entries[places].T.copy()
        return sp.csr_array((ties.view(np.float32), neighbours, starts), (len(nodes), len(self)))


@cached_per_graph
def channels_of(graph: Graph, detail: int) -> Channels:
    """Return the graph's channels. `detail` multiplies their widths, for tasks of many classes."""
    return load_channels(graph, detail)


@singledispatch
def load_channels(graph: Graph, detail: int) -> Channels:
    """Build the channels in memory. A subclass of `Graph` may register a way to store them."""
    from graph_al.features.channel_builder import (
        describe,  # it loads numba, which readers do not need
    )

    return describe(graph, detail, lambda _, shape, dtype: np.empty(shape, dtype))
