"""Hold node features in blocks, each of which records what sort of values it has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.chunked import row_chunks
from graph_al.data.disk_rows import DiskRows
from graph_al.utils.errors import UserError, unknown_name

FeatureKind = Literal["counts", "measurements", "categories", "embedding", "matrix"]

_DENSE_SHARE = 0.9  # a matrix with a greater share of non-zeros holds measurements
_FULL_WIDTH = 16  # a block of fewer features gets less weight than the others
_CHECK_CHUNK_SIZE = 4_000_000  # values


@dataclass(frozen=True, eq=False)
class Block:
    """Holds features of one kind, for all nodes or for a subset.

    Attributes:
        name: what the user calls it, such as a column or a file.
        kind: `counts` (of words, say), `measurements` (each column on its own scale, with NaN for
            a missing value), `categories` (0 and 1), an `embedding` (all columns on one scale),
            or a `matrix` of which nothing more is known.
        values: a row for each of `nodes`, dense or sparse. It is kept as float32.
        nodes: the distinct positions of the nodes that have these features; all by default.
        columns: each column's position among its table's columns of numbers, of which a reader
            drops the constant ones. It only serves to recognise the same rows in another graph.

    Raises:
        UserError: if the kind is unknown, or the values are not a matrix of real numbers.
    """

    name: str
    kind: FeatureKind
    values: Any
    nodes: NDArray[np.int64] | None = None
    columns: NDArray[np.int64] | None = None

    def __post_init__(self) -> None:
        if self.kind not in get_args(FeatureKind):
            raise unknown_name("kind of features", self.kind, get_args(FeatureKind))
        object.__setattr__(self, "values", _to_float32(self.values))
        if self.nodes is not None:
            object.__setattr__(self, "nodes", np.asarray(self.nodes, np.int64))

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.values.shape[1]

    @property
    def weight(self) -> float:
        """The mean squared length to which the rows are scaled when blocks are joined."""
        return min(self.width, _FULL_WIDTH) / _FULL_WIDTH

    @property
    def inferred_kind(self) -> FeatureKind:
        """The kind, with `matrix` resolved to `measurements` or `counts` by its share of zeros."""
        if self.kind != "matrix":
            return self.kind
        is_dense = _count_nonzero(self.values) > _DENSE_SHARE * np.prod(self.values.shape)
        return "measurements" if is_dense else "counts"

    def check(self, node_ids: Sequence[Any]) -> None:
        """Raise a `UserError` unless there is a row of finite values for each of the nodes."""
        nodes = range(len(node_ids)) if self.nodes is None else self.nodes
        if self.values.shape[0] != len(nodes) or not self.width:
            raise UserError(
                f"Features need a row for each of the {len(nodes)} nodes and at least one column; "
                f"their shape is {self.values.shape}."
            )
        if self.nodes is not None and not are_positions(self.nodes, len(node_ids)):
            raise UserError(f"The nodes of {self.name!r} must be distinct positions in the graph.")
        if cell := find_non_finite(self.values, allow_nan=self.kind == "measurements"):
            raise UserError(
                f"Feature {cell[1]} of node {node_ids[nodes[cell[0]]]!r} is {self.values[cell]} "
                "as a float32. Replace or drop values that are not finite."
            )

    def renumber(self, positions: NDArray[np.int64], size: int) -> "Block":
        """Return the block for a graph of `size` nodes, with node i moved to `positions[i]`.

        A position of -1 drops the node.
        """
        nodes = positions if self.nodes is None else positions[self.nodes]
        if len(nodes) == size and np.array_equal(nodes, np.arange(size)):
            return replace(self, nodes=None)
        rows = np.flatnonzero(nodes >= 0)
        if len(rows) == size:
            return replace(self, values=self.values[rows[np.argsort(nodes[rows])]], nodes=None)
        values = self.values if len(rows) == len(nodes) else self.values[rows]
        return replace(self, values=values, nodes=nodes[rows])

    def expand_rows(self, rows: Any, size: int) -> Any:
        """Expand a matrix with a row for each of `nodes` to all `size` nodes, with zero rows."""
        if self.nodes is None:
            return rows
        entries = np.ones(len(self.nodes), np.float32), (self.nodes, np.arange(len(self.nodes)))
        return sp.csr_array(entries, (size, len(self.nodes))) @ rows


def _count_nonzero(values: Any) -> int:
    if isinstance(values, DiskRows):
        return values.scan.num_nonzero
    if sp.issparse(values):
        return values.nnz
    return sum(int(np.count_nonzero(values[rows] != 0)) for rows in row_chunks(len(values)))


def are_positions(nodes: NDArray[Any], size: int) -> bool:
    """Return whether `nodes` is a vector of distinct numbers from 0 to `size` - 1."""
    inside = nodes.ndim == 1 and bool(((nodes >= 0) & (nodes < size)).all())
    return inside and np.bincount(nodes, minlength=1).max() <= 1


def find_non_finite(values: Any, allow_nan: bool = False) -> tuple[int, int] | None:
    """Find the row and column of the first value that is infinite or, unless allowed, NaN."""
    if isinstance(values, DiskRows):  # a file of features may not hold NaN
        return values.scan.non_finite
    flat = values.data if sp.issparse(values) else values
    step = max(_CHECK_CHUNK_SIZE * len(flat) // max(flat.size, 1), 1)
    for start in range(0, len(flat), step):
        chunk = flat[start : start + step]
        if (is_invalid := np.isinf(chunk) if allow_nan else ~np.isfinite(chunk)).any():
            first = np.argwhere(is_invalid)[0]
            index = start + int(first[0])
            if not sp.issparse(values):
                return index, int(first[1])
            row = int(np.searchsorted(values.indptr, index, "right")) - 1
            return row, int(values.indices[index])
    return None


def _to_float32(values: Any) -> Any:
    """Convert a matrix to a float32 array or a canonical CSR matrix, or raise a `UserError`."""
    if isinstance(values, DiskRows):
        return values
    if not sp.issparse(values):
        try:
            values = np.asarray(values)
        except ValueError:
            raise UserError("Features need rows of one length.") from None
    if values.ndim != 2:
        raise UserError(f"Features need a row for each node; their shape is {values.shape}.")
    if values.dtype.kind not in "biuf":
        raise UserError(f"Features must be real numbers, not {values.dtype}.")
    with np.errstate(over="ignore", invalid="ignore"):  # `Block.check` reports what overflows
        if not sp.issparse(values):
            return values.astype(np.float32, copy=False)
        matrix = sp.csr_array(values.astype(np.float32))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
