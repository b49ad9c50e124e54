"""Features in blocks, each of which keeps its kind from the reader to the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.chunked import blocks_of
from graph_al.data.disk_rows import DiskRows
from graph_al.data.task import Floats
from graph_al.utils.errors import UserError, unknown

Kind = Literal["counts", "measurements", "categories", "embedding", "matrix"]

_MEASURED = 0.9  # a matrix with this share of non-zeros holds measurements, not counts
_FULL_WIDTH = 16  # a block of fewer features counts for less beside the others
_CHECKED_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Block:
    """Some features of one kind, for all nodes or for some.

    Attributes:
        name: what the user calls it, such as a column or a file.
        kind: `counts` (of words, say), `measurements` (each column on its own scale, with NaN for
            a gap), `categories` (0 and 1), an `embedding` (all columns on one scale), or a
            `matrix` of which nothing more is known.
        values: a row for each of `nodes`, dense or sparse. It is kept as float32.
        nodes: the distinct positions of the nodes that have these features; all by default.

    Raises:
        UserError: if the kind is unknown, or the values are no matrix of real numbers.
    """

    name: str
    kind: Kind
    values: Any
    nodes: NDArray[np.int64] | None = None

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise unknown("kind of features", self.kind, get_args(Kind))
        object.__setattr__(self, "values", _float32(self.values))
        if self.nodes is not None:
            object.__setattr__(self, "nodes", np.asarray(self.nodes, np.int64))

    @property
    def width(self) -> int:
        """The number of its features."""
        return self.values.shape[1]

    @property
    def weight(self) -> float:
        """The mean squared length that its rows are given beside those of other blocks."""
        return min(self.width, _FULL_WIDTH) / _FULL_WIDTH

    @property
    def evident_kind(self) -> Kind:
        """Its kind or, for a bare matrix, the one that its share of zeros suggests."""
        if self.kind != "matrix":
            return self.kind
        filled = _filled(self.values)
        return "measurements" if filled > _MEASURED * np.prod(self.values.shape) else "counts"

    def check(self, node_ids: Sequence[Any]) -> None:
        """Raise a `UserError` unless there is a row of finite values for each of its nodes."""
        nodes = range(len(node_ids)) if self.nodes is None else self.nodes
        if self.values.shape[0] != len(nodes) or not self.width:
            raise UserError(
                f"Features need a row for each of the {len(nodes)} nodes and at least one column; "
                f"their shape is {self.values.shape}."
            )
        if self.nodes is not None and not are_positions(self.nodes, len(node_ids)):
            raise UserError(f"The nodes of {self.name!r} must be distinct positions in the graph.")
        if place := first_not_finite(self.values, gaps=self.kind == "measurements"):
            raise UserError(
                f"Feature {place[1]} of node {node_ids[nodes[place[0]]]!r} is {self.values[place]} "
                "as a float32. Replace or drop values that are not finite."
            )

    def renumbered(self, positions: NDArray[np.int64], size: int) -> "Block":
        """For a graph of `size` nodes in which node i is `positions[i]`, or gone if that is -1."""
        nodes = positions if self.nodes is None else positions[self.nodes]
        if len(nodes) == size and np.array_equal(nodes, np.arange(size)):
            return replace(self, nodes=None)
        rows = np.flatnonzero(nodes >= 0)
        if len(rows) == size:
            return replace(self, values=self.values[rows[np.argsort(nodes[rows])]], nodes=None)
        values = self.values if len(rows) == len(nodes) else self.values[rows]
        return replace(self, values=values, nodes=nodes[rows])

    def placed(self, rows: Any, size: int) -> Any:
        """Rows that follow this block's, spread over all `size` nodes with zeros in between."""
        if self.nodes is None:
            return rows
        entries = np.ones(len(self.nodes), np.float32), (self.nodes, np.arange(len(self.nodes)))
        return sp.csr_array(entries, (size, len(self.nodes))) @ rows


def one_matrix(blocks: Sequence[Block], size: int) -> sp.csr_array:
    """The blocks side by side, scaled so that none drowns the others."""
    parts = []
    for block in blocks:
        rows = sp.csr_array(standardised(block) if block.kind == "measurements" else block.values)
        if len(blocks) > 1 and rows.nnz:
            square = np.square(rows.data, dtype=np.float64).sum() / rows.shape[0]
            rows = rows * np.sqrt(block.weight / square)
        parts.append(block.placed(rows, size))
    whole = parts[0] if len(parts) == 1 else sp.hstack(parts, format="csr")
    return sp.csr_array(whole, dtype=np.float32).sorted_indices()


def standardised(block: Block) -> Floats:
    """Each column with mean 0 and deviation 1, and a gap as a typical value.

    A measurement with a long tail is taken by its logarithm.
    """
    columns = block.values.T.toarray("C") if sp.issparse(block.values) else block.values.T.copy()
    for column in columns:
        values = column.astype(np.float64)  # large squares overflow float32
        known = values[~np.isnan(values)]
        if block.kind == "measurements" and _has_long_tail(known):
            values, known = np.log1p(values), np.log1p(known)
        spread = known.std() if len(known) else 0
        column[:] = np.nan_to_num((values - known.mean()) / spread) if spread else 0
    return columns.T


def _filled(values: Any) -> int:
    if isinstance(values, DiskRows):
        return values.census.filled
    if sp.issparse(values):
        return values.nnz
    return sum(int(np.count_nonzero(values[rows] != 0)) for rows in blocks_of(len(values)))


def _has_long_tail(values: NDArray[np.float64]) -> bool:
    return bool(len(values) and values.min() >= 0 and values.max() > 10 * max(np.median(values), 1))


def are_positions(nodes: NDArray[Any], size: int) -> bool:
    """Whether they are distinct, and all from 0 to `size` - 1."""
    inside = nodes.ndim == 1 and bool(((nodes >= 0) & (nodes < size)).all())
    return inside and np.bincount(nodes, minlength=1).max() <= 1


def first_not_finite(values: Any, gaps: bool = False) -> tuple[int, int] | None:
    """The row and column of the first value that is infinite, or NaN unless `gaps` are allowed."""
    if isinstance(values, DiskRows):  # a file of features has no gaps
        return values.census.not_finite
    flat = values.data if sp.issparse(values) else values
    step = max(_CHECKED_AT_ONCE * len(flat) // max(flat.size, 1), 1)
    for start in range(0, len(flat), step):
        part = flat[start : start + step]
        if (is_broken := np.isinf(part) if gaps else ~np.isfinite(part)).any():
            broken = np.argwhere(is_broken)
            place = start + int(broken[0, 0])
            if not sp.issparse(values):
                return place, int(broken[0, 1])
            return int(np.searchsorted(values.indptr, place, "right")) - 1, int(
                values.indices[place]
            )
    return None


def _float32(values: Any) -> Any:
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
    with np.errstate(over="ignore", invalid="ignore"):  # `Block.check` names what overflows
        if not sp.issparse(values):
            return values.astype(np.float32, copy=False)
        matrix = sp.csr_array(values.astype(np.float32))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
