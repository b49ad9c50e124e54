"""Hold edges by type, with their directions and weights, and merge them into a simple graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.utils.errors import UserError

DEFAULT_RELATION = "edges"
_CHUNK_SIZE = 100_000  # edges


@dataclass(frozen=True, eq=False)
class Relation:
    """Holds the edges of one type as they were given, repeats and self-loops included.

    Attributes:
        name: the type of the edges.
        ends: (E, 2) positions of the nodes at which each edge starts and ends.
        directed: whether the order of the ends means anything.
        weights: (E,) values, which may be negative, with NaN for a missing one; or None.
        attributes: further (E,) values of that sort, such as times or amounts, by their names.

    Raises:
        UserError: if the arrays have other shapes, or a value is infinite.
    """

    name: str
    ends: Any
    directed: bool = True
    weights: Any = None
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            ends = np.asarray(self.ends)
        except ValueError:
            raise UserError("Each edge needs exactly two ends.") from None
        if ends.size == 0:
            ends = np.empty((0, 2), np.int32)
        if ends.ndim != 2 or ends.shape[1] != 2 or ends.dtype.kind not in "iu":
            raise UserError(
                f"Edges must be integers of shape (E, 2), not {ends.dtype} {ends.shape}."
            )
        object.__setattr__(self, "ends", ends)
        if self.weights is not None:
            object.__setattr__(self, "weights", self._parse_values(self.weights, "weight"))
        parsed = {
            name: self._parse_values(values, name) for name, values in self.attributes.items()
        }
        object.__setattr__(self, "attributes", parsed)

    def _parse_values(self, values: Any, noun: str) -> NDArray[np.float32]:
        """Convert one value for each edge to float32, or raise a `UserError`."""
        values = np.asarray(values)
        if values.dtype.kind in "biuf":
            with np.errstate(over="ignore"):
                values = values.astype(np.float32, copy=False)
        if values.shape != (len(self),) or values.dtype != np.float32 or np.isinf(values).any():
            raise UserError(f"The {len(self)} edges of {self.name!r} need one finite {noun} each.")
        return values

    def __len__(self) -> int:
        return len(self.ends)

    def check(self, num_nodes: int) -> None:
        """Raise a `UserError` if an edge ends outside the graph."""
        if len(self) and (self.ends.min() < 0 or self.ends.max() >= num_nodes):
            outside = self.ends.min() if self.ends.min() < 0 else self.ends.max()
            raise UserError(
                f"An edge ends at node {outside}, but the nodes are 0 to {num_nodes - 1}."
            )

    def renumber(self, positions: NDArray[np.int64]) -> "Relation":
        """Return the relation with node i moved to `positions[i]`; -1 drops a node's edges."""
        ends = positions.astype(np.int32)[self.ends]
        if ends.min(initial=0) >= 0:
            return replace(self, ends=ends)
        return replace(self, ends=ends).select((ends[:, 0] >= 0) & (ends[:, 1] >= 0))

    def select(self, rows: NDArray[Any]) -> "Relation":
        """Return the edges that these indices, or this mask, select."""
        weights = None if self.weights is None else self.weights[rows]
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        return replace(self, ends=self.ends[rows], weights=weights, attributes=attributes)


def simple_union(relations: Sequence[Relation], num_nodes: int) -> sp.csr_array:
    """Build the symmetric 0/1 adjacency matrix of all relations, without self-loops."""
    entries = _distinct_pairs(relations, both_ways=True)
    index = np.int32 if len(entries) < 2**31 else np.int64
    starts = np.searchsorted(entries, np.arange(num_nodes + 1, dtype=np.int64) << 32).astype(index)
    entries &= 2**32 - 1
    columns = entries.astype(index)
    del entries
    return sp.csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (num_nodes, num_nodes)
    )


def encode_edges(relations: Sequence[Relation]) -> NDArray[np.int64]:
    """List the distinct undirected edges as sorted integers; cheaper than an adjacency matrix."""
    return _distinct_pairs(relations, both_ways=False)


def count_common_edges(pairs: NDArray[np.int64], others: NDArray[np.int64]) -> int:
    """Count the edges that two sorted arrays of distinct, integer-coded edges have in common."""
    if not len(others):
        return 0
    matches = (
        others.take(others.searchsorted(chunk), mode="clip") == chunk
        for chunk in _iter_chunks(pairs)
    )
    return int(sum(map(np.count_nonzero, matches)))


def iter_edge_ends(relations: Sequence[Relation]) -> Iterator[tuple[Any, Any]]:
    """Yield the start and end nodes of all edges but self-loops, a chunk at a time."""
    for starts, ends in (
        chunk.T for relation in relations for chunk in _iter_chunks(relation.ends)
    ):
        kept = starts != ends
        yield starts[kept], ends[kept]


def _distinct_pairs(relations: Sequence[Relation], both_ways: bool) -> NDArray[np.int64]:
    """Return the distinct edges but self-loops, sorted, each coded as `row << 32 | column`.

    Sorting these codes is faster than scattering the edges to their rows.
    """
    pairs, count = np.empty((1 + both_ways) * sum(map(len, relations)), np.int64), 0
    for starts, ends in iter_edge_ends(relations):
        low, high = (pick(starts, ends).astype(np.int64) for pick in (np.minimum, np.maximum))
        for rows, columns in [(low, high), (high, low)][: 1 + both_ways]:
            pairs[count : count + len(rows)] = rows << 32 | columns
            count += len(rows)
    pairs[:count].sort()
    kept = 0
    for chunk in _iter_chunks(pairs[:count]):
        new = chunk[np.diff(chunk, prepend=pairs[kept - 1] if kept else -1) > 0]
        pairs[kept : kept + len(new)] = new
        kept += len(new)
    return pairs[:kept]


def edge_chunks(count: int) -> list[slice]:
    """Split `count` edges into chunks that are small enough to copy freely."""
    return [slice(first, first + _CHUNK_SIZE) for first in range(0, count, _CHUNK_SIZE)]


def _iter_chunks(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (rows[chunk] for chunk in edge_chunks(len(rows)))
