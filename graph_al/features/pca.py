"""The directions in which the rows of a tall matrix vary most, found block by block."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.chunked import Computed, Rows, blocks_of, in_parallel, mapped
from graph_al.data.task import Floats

Doubles = NDArray[np.float64]

_ROUNDS = 3
_WIDEST_GRAM = 3000  # up to here, all products of two columns cost less than the rounds would
_DENSE = 0.1  # from this share of non-zeros on, dense products are the faster ones
# Precisions, each with the jitter that lets a matrix have fewer directions than are sought.
_ROUGH, _FINE = (np.float32, 1e-4), (np.float64, 1e-9)


def principal_components(rows: Rows, count: int, contrast: float = 0) -> Computed:
    """The leading ones first, each times its relative deviation to the power of `contrast`."""
    mean, scatter = _moments(rows, np.matmul, np.float32)
    variances, axes = np.linalg.eigh(scatter)
    variances, axes = variances[::-1][:count].clip(0) + 1e-30, axes[:, ::-1][:, :count]
    axes = (axes * (variances / variances[0]) ** (contrast / 2)).astype(np.float32)
    centre = mean.astype(np.float32)
    return mapped(lambda block: (block - centre) @ axes, rows, axes.shape[1])


def means_and_variances(rows: Rows) -> tuple[Doubles, Doubles]:
    """Of each column."""
    mean, scatter = _moments(rows, partial(np.einsum, "ji,ij->j"), np.float64)
    return mean, scatter / rows.shape[0]


def narrowed(rows: Any, width: int) -> Computed:
    """Centred, and dense. Wider rows are cast onto about their `width` leading singular vectors.

    Args:
        rows: `Rows`, or a CSR matrix.
    """
    count, columns = rows.shape
    if not sp.issparse(rows):
        sums = in_parallel(lambda own: rows[own].sum(axis=0, dtype=np.float64), blocks_of(count))
        mean = sum(sums, np.zeros(columns)) / count
    else:
        mean = np.bincount(rows.indices, rows.data, columns) / count
        if columns > width and rows.nnz < _DENSE * count * columns:
            return _narrowed_sparse(rows, mean, width)
        rows = mapped(lambda block: block.toarray(), rows)
    centre = mean.astype(np.float32)
    rows = mapped(lambda block: block - centre, rows)
    if columns <= width:
        return rows
    if columns <= _WIDEST_GRAM:
        axes = _leading(_gram_times(rows, None).__matmul__, columns, width)
    else:
        axes = _leading(partial(_gram_times, rows), columns, width)
    return mapped(lambda block: block @ axes, rows, width)


def _narrowed_sparse(matrix: sp.csr_array, mean: Doubles, width: int) -> Computed:
    """Products take the axes one panel at a time, which then stays in the processor's cache."""
    from graph_al.kernels.lanes import LANES, pad, padded
    from graph_al.kernels.linear import Sparse, gather, scatter

    lanes = [slice(first, first + LANES) for first in range(0, width, LANES)]

    def times(block: Sparse, panel: Floats) -> Floats:
        product = padded(len(block.starts) - 1, LANES)
        gather(block, np.arange(len(product), dtype=np.uint32), panel, product)
        return product

    def gram_times(blocks: list[Sparse], axes: Floats) -> Floats:
        def of(some: slice) -> Floats:
            panel, total = pad(axes[:, some]), padded(len(axes), LANES)
            for block in blocks:
                product = times(block, panel)
                scatter(block, np.arange(len(product), dtype=np.uint32), product, total)
            return total

        return np.hstack([*in_parallel(of, lanes)])[:, :width]

    def projected(rows: sp.csr_array) -> Floats:
        block = Sparse.of(rows)
        return np.hstack([times(block, panel) for panel in panels])[:, :width] - centre

    blocks = [Sparse.of(matrix[own]) for own in blocks_of(matrix.shape[0])]
    axes = _leading(partial(gram_times, blocks), matrix.shape[1], width)
    panels, centre = [pad(axes[:, own]) for own in lanes], mean.astype(np.float32) @ axes
    return mapped(projected, matrix, width)


def _gram_times(rows: Rows, axes: Floats | None) -> Floats:
    """rowsᵀ rows axes"""

    def of(some: slice) -> Floats:
        block = rows[some]
        return block.T @ (block if axes is None else block @ axes)

    return sum(in_parallel(of, blocks_of(rows.shape[0])))  # type: ignore[return-value]


def _leading(gram_times: Callable[[Floats], Floats], columns: int, width: int) -> Floats:
    """(columns, width), orthonormal: random directions after some rounds of subspace iteration."""
    axes = np.random.default_rng(0).random((columns, width), np.float32) - np.float32(0.5)
    for left in reversed(range(_ROUNDS)):
        axes = gram_times(axes)
        # Until the last round, they need only be kept from falling onto each other.
        precision, jitter = _ROUGH if left else _FINE
        own: Any = axes.astype(precision, copy=False)
        products = (own.T @ own).astype(np.float64)
        lower = np.linalg.cholesky(products + np.diag(jitter * products.diagonal() + 1e-30))
        axes = axes @ np.linalg.inv(lower).T.astype(np.float32)
    return axes


def _moments(rows: Rows, products: Callable[..., Any], precision: Any) -> tuple[Doubles, Doubles]:
    """The mean, and the `products` of the deviations from it.

    Each block is centred by itself, as raw squares would cancel to nothing but rounding.
    """

    def of(some: slice) -> tuple[int, Doubles, Any]:
        block = rows[some]
        mean = block.mean(axis=0, dtype=np.float64)
        around = block - mean.astype(precision)
        return len(block), mean, products(around.T, around)

    count, mean, scatter = 0, np.zeros(rows.shape[1]), np.zeros(())
    for size, own_mean, own_scatter in in_parallel(of, blocks_of(rows.shape[0])):
        move, share = (own_mean - mean)[None], size / (count + size)
        scatter = scatter + own_scatter + products(count * share * move.T, move)
        count, mean = count + size, mean + share * move[0]
    return mean, scatter
