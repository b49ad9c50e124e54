"""Edges in relations, each of which keeps its direction and its values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.errors import UserError

DEFAULT_NAME = "edges"


@dataclass(frozen=True, eq=False)
class Relation:
    """Edges of one type, as they were given: repeats and self-loops included.

    Attributes:
        name: the type of the edges.
        ends: (E, 2) positions of the nodes at which each edge starts and ends.
        directed: whether the order of the ends means anything.
        weights: (E,) values, which may be negative, with NaN for a gap; or None.

    Raises:
        UserError: if the arrays have other shapes, or a weight is infinite.
    """

    name: str
    ends: Any
    directed: bool = True
    weights: Any = None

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
        if self.weights is None:
            return
        weights = np.asarray(self.weights)
        if weights.dtype.kind in "biuf":
            with np.errstate(over="ignore"):
                weights = weights.astype(np.float32, copy=False)
        if weights.shape != (len(ends),) or weights.dtype != np.float32 or np.isinf(weights).any():
            raise UserError(f"The {len(ends)} edges of {self.name!r} need one finite weight each.")
        object.__setattr__(self, "weights", weights)

    def __len__(self) -> int:
        return len(self.ends)

    def check(self, num_nodes: int) -> None:
        """Raise a `UserError` if an edge ends outside the graph."""
        if len(self) and (self.ends.min() < 0 or self.ends.max() >= num_nodes):
            stray = self.ends.min() if self.ends.min() < 0 else self.ends.max()
            raise UserError(
                f"An edge ends at node {stray}, but the nodes are 0 to {num_nodes - 1}."
            )

    def renumbered(self, positions: NDArray[np.int64]) -> "Relation":
        """For a graph in which node i is `positions[i]`, or has left if that is -1."""
        ends = positions.astype(np.int32)[self.ends]
        if (kept := (ends >= 0).all(axis=1)).all():
            return replace(self, ends=ends)
        weights = None if self.weights is None else self.weights[kept]
        return replace(self, ends=ends[kept], weights=weights)


def simple_union(relations: Sequence[Relation], num_nodes: int) -> sp.csr_array:
    """The symmetric 0/1 matrix of the pairs that any edge joins, without self-loops."""
    parts = [own.ends[own.ends[:, 0] != own.ends[:, 1]].astype(np.int32) for own in relations]
    ends = np.concatenate([np.empty((0, 2), np.int32), *parts]).T
    directed = sp.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (num_nodes, num_nodes))
    return (directed + directed.T).astype(np.float32).sorted_indices()
