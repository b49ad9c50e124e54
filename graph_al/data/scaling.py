"""Standardise measurements, and join blocks of features into one matrix on a common scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.data.fitted import Fitted, Steps
from graph_al.data.task import Floats


@dataclass
class Standardiser(Fitted):
    """Gives one float64 column mean 0 and standard deviation 1. Missing values become 0.

    Attributes:
        mean, std: of the known values, after any logarithm. If `std` is 0, all values become 0.
        log: whether log(1 + x) is taken first. Negative values, which `fit` has then not seen,
            count as 0.
    """

    mean: float
    std: float
    log: bool

    @classmethod
    def fit(cls, column: NDArray[np.float64], allow_log: bool) -> Self:
        """Fit to a column. With `allow_log`, a non-negative one with a long tail is logged."""
        known = column[~np.isnan(column)]
        if not len(known):
            return cls(0, 0, False)
        log = allow_log and bool(known.min() >= 0 and known.max() > 10 * max(np.median(known), 1))
        known = np.log1p(known) if log else known
        return cls(known.mean(), known.std(), log)

    def transform(self, column: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the standardised column."""
        column = np.log1p(column.clip(0)) if self.log else column
        return np.nan_to_num((column - self.mean) / self.std) if self.std else np.zeros_like(column)


@dataclass
class BlockScaler(Fitted):
    """Multiplies a sparse matrix by one factor, so that its rows have a set mean squared length."""

    factor: float

    @classmethod
    def fit(cls, rows: sp.csr_array, mean_square: float) -> Self:
        """Find the factor that gives `rows` this mean squared length."""
        present = np.square(rows.data, dtype=np.float64).sum() / rows.shape[0]
        return cls(np.sqrt(mean_square / (present or 1)))

    def transform(self, rows: sp.csr_array) -> sp.csr_array:
        """Return the scaled matrix, in float64."""
        return rows * np.float64(self.factor)


def standardise(block: Block, steps: Steps) -> Floats:
    """Return the block's values, dense, with a `Standardiser` applied to each column."""
    columns = block.values.T.toarray("C") if sp.issparse(block.values) else block.values.T.copy()
    for column in columns:
        values = column.astype(np.float64)  # large squares overflow float32
        column[:] = steps.apply(Standardiser, values, block.kind == "measurements")
    return columns.T


def stack_blocks(blocks: Sequence[Block], num_nodes: int, steps: Steps) -> sp.csr_array:
    """Join the blocks side by side. If there are several, each is scaled to its `weight`."""
    parts = []
    for block in blocks:
        values = standardise(block, steps) if block.kind == "measurements" else block.values
        rows = sp.csr_array(values)
        del values  # the dense copy
        if len(blocks) > 1:
            rows = steps.apply(BlockScaler, rows, block.weight)
        parts.append(block.expand_rows(rows, num_nodes))
    matrix = parts[0] if len(parts) == 1 else sp.hstack(parts, format="csr")
    return sp.csr_array(matrix, dtype=np.float32).sorted_indices()
