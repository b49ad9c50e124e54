"""Blocks of features as short dense rows, each scaled as its kind requires."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from graph_al.data.blocks import Block, standardised
from graph_al.data.chunked import Computed, Rows, Some, blocks_of, in_parallel, mapped, side_by_side
from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.features.pca import means_and_variances, narrowed, principal_components

WIDTH = 256
ROUNDING = 1e-6  # what float32 leaves of a vector that ought to be zero
_FEW_MEASUREMENTS, _STEPS = 8, 16


def reduced_rows(graph: Graph, topics: int = WIDTH) -> Rows:
    """(N, at most WIDTH), centred: all blocks together. Counts are reduced to so many `topics`."""
    blocks = graph.described_blocks
    if len(blocks) == 1:
        return placed(reduced_block(blocks[0], WIDTH, topics), blocks[0], len(graph))
    parts = []
    for group in _groups(blocks, len(graph)):
        block = group[0] if len(group) == 1 else _joined_counts(group, len(graph))
        rows, weight = reduced_block(block, WIDTH, topics), sum(own.weight for own in group)
        scale = np.sqrt(weight / (means_and_variances(rows)[1].sum() + ROUNDING**2))
        parts.append(placed(mapped(np.float32(scale).__mul__, rows), block, len(graph)))
    joined = side_by_side(parts)
    return principal_components(joined, WIDTH) if joined.shape[1] > WIDTH else joined


def reduced_block(block: Block, width: int = WIDTH, topics: int = WIDTH) -> Rows:
    """(rows, at most `width`), centred. Counts get TF-IDF weights, and measurements one scale."""
    kind, values = block.evident_kind, block.values
    if kind == "counts":
        return narrowed(_weighted_counts(values), min(width, topics))
    if kind == "measurements":
        rows = _measurements(block)
        return rows if _FEW_MEASUREMENTS < block.width <= width else narrowed(rows, width)
    scale = 1 / np.float32(max(values.max(), -values.min(), ROUNDING))
    return narrowed(values * scale if sp.issparse(values) else mapped(scale.__mul__, values), width)


def placed(rows: Rows, block: Block, size: int) -> Rows:
    """Rows that follow the block's, spread over all `size` nodes with zeros in between."""
    if block.nodes is None:
        return rows
    places = np.full(size, -1)
    places[block.nodes] = np.arange(len(block.nodes))

    def spread(some: Some) -> Floats:
        own = places[some]
        found = np.zeros((len(own), rows.shape[1]), np.float32)
        found[own >= 0] = rows[own[own >= 0]]
        return found

    return Computed((size, rows.shape[1]), spread)


def _groups(blocks: list[Block], size: int) -> list[list[Block]]:
    """Each block alone, but for the counts that most nodes have, which form one document."""
    documents = [
        own for own in blocks if own.evident_kind == "counts" and 2 * own.values.shape[0] > size
    ]
    return [[own] for own in blocks if own not in documents] + [documents] * bool(documents)


def _joined_counts(blocks: list[Block], size: int) -> Block:
    """Side by side, each with its weight after TF-IDF.

    A node with few words in one block then leans on the others, instead of on those few words.
    """
    parts = []
    for block in blocks:
        counts = sp.csr_array(block.values, dtype=np.float64)
        square = np.square(counts.data * _rarities(counts)[counts.indices]).sum() / counts.shape[0]
        parts.append(block.placed(counts * np.sqrt(block.weight / (square or 1)), size))
    return Block("counts", "counts", sp.hstack(parts, format="csr"))


def _weighted_counts(counts: Any) -> Any:
    """TF-IDF, at unit length. It is worked out in doubles, as large squares overflow float32."""
    rarities = _rarities(counts)

    def dense(block: Floats) -> Floats:
        weighted = block * rarities
        lengths = np.sqrt(np.einsum("ij,ij->i", weighted, weighted))[:, None]
        return (weighted / np.where(lengths, lengths, 1)).astype(np.float32)

    def sparse(some: slice) -> Floats:
        starts = counts.indptr[some.start : some.stop + 1]
        entries, sizes = slice(starts[0], starts[-1]), np.diff(starts)
        weighted, sizes = counts.data[entries] * rarities[counts.indices[entries]], sizes[sizes > 0]
        lengths = np.sqrt(np.add.reduceat(np.square(weighted), sizes.cumsum() - sizes))
        return (weighted / np.repeat(lengths, sizes)).astype(np.float32)

    if not sp.issparse(counts):
        if counts.shape[1] <= WIDTH:
            return mapped(dense, counts)
        counts = sp.vstack([sp.csr_array(counts[own]) for own in blocks_of(len(counts))])
    weights = np.concatenate([*in_parallel(sparse, blocks_of(counts.shape[0]))])
    return sp.csr_array((weights, counts.indices, counts.indptr), counts.shape)


def _rarities(counts: Any) -> Any:
    if sp.issparse(counts):
        uses = np.bincount(counts.indices, minlength=counts.shape[1])
    else:
        uses = np.sum([(counts[own] != 0).sum(axis=0) for own in blocks_of(len(counts))], axis=0)
    return 1 + np.log((1 + counts.shape[0]) / (1 + uses))


def _measurements(block: Block) -> Rows:
    """With a mean squared length of 1, and centred unless they are few."""
    scale = np.float32(block.width**-0.5)
    if block.width <= _FEW_MEASUREMENTS:
        steps = side_by_side([_steps(column) for column in standardised(block).T])
        return mapped(scale.__mul__, steps)
    if block.kind == "measurements":  # gaps and long tails take whole columns
        return mapped(scale.__mul__, standardised(block))
    values = block.values
    rows = mapped(lambda own: own.toarray(), values) if sp.issparse(values) else values
    means, variances = means_and_variances(rows)
    scales = scale / np.sqrt(np.where(variances, variances, np.inf))
    return mapped(lambda own: ((own - means) * scales).astype(np.float32), rows)


def _steps(values: Floats) -> Rows:
    """Ramps between the quantiles, with a variance of 1 in all.

    A linear model can then bend anywhere, and scaling rows to unit length keeps more of a lone
    measurement than its sign.
    """
    knots = np.unique(np.quantile(values, np.linspace(0, 1, _STEPS + 1)))
    if len(knots) < 2:
        return np.zeros((len(values), 1), np.float32)
    gaps = np.diff(knots)
    ramps = mapped(lambda own: ((own - knots[:-1]) / gaps).clip(0, 1), values[:, None], len(gaps))
    deviation = np.sqrt(means_and_variances(ramps)[1].sum())
    return mapped(lambda own: (own / deviation).astype(np.float32), ramps)
