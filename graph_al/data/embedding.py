"""Short dense vectors for nodes: the steps that label-free embeddings are made of."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from graph_al.data.blocks import Block, standardised
from graph_al.data.graph import Graph
from graph_al.data.task import Floats

WIDTH = 256
LARGE = 100_000  # from this many nodes on, work goes by blocks of rows, to bound its memory
_BLOCK = 20_000
_THREADS = 2
_FEW_MEASUREMENTS, _STEPS = 8, 16
_CONTRAST = 0.5
_ROUNDING = 1e-6  # what float32 leaves of a vector that ought to be zero


def reduced_features(graph: Graph) -> Floats:
    """(N, at most WIDTH), centred: all blocks, each scaled and reduced as its kind requires."""
    blocks = graph.described_blocks
    if len(blocks) == 1:
        return blocks[0].placed(reduced_block(blocks[0]), len(graph))
    parts = []
    for group in _groups(blocks, len(graph)):
        block = group[0] if len(group) == 1 else _joined_counts(group, len(graph))
        rows, weight = reduced_block(block), sum(own.weight for own in group)
        square = np.einsum("ij,ij->", rows, rows, dtype=np.float64) / len(rows)
        rows *= np.float32(np.sqrt(weight / (square + _ROUNDING**2)))
        parts.append(block.placed(rows, len(graph)))
    whole = np.hstack(parts)
    return principal_components(whole, WIDTH) if whole.shape[1] > WIDTH else whole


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
        uses = np.bincount(counts.indices, minlength=block.width)
        rarity = 1 + np.log((1 + counts.shape[0]) / (1 + uses))
        square = np.square(counts.data * rarity[counts.indices]).sum() / counts.shape[0]
        parts.append(block.placed(counts * np.sqrt(block.weight / (square or 1)), size))
    return Block("counts", "counts", sp.hstack(parts, format="csr"))


def reduced_block(block: Block, width: int = WIDTH) -> Floats:
    """(rows, at most `width`), centred. Counts get TF-IDF weights, and measurements one scale."""
    from sklearn.utils.extmath import randomized_svd

    rows: Any  # dense or sparse
    if block.evident_kind == "counts":
        rows = _weighted_counts(block.values)
    elif block.evident_kind == "measurements":
        rows = standardised(block)
        if block.width <= _FEW_MEASUREMENTS:
            rows = np.hstack([_steps(column) for column in rows.T])
        rows /= np.float32(np.sqrt(block.width))
    else:
        rows = block.values / np.float32(max(abs(block.values).max(), _ROUNDING))
    if rows.shape[1] > width:
        rows = rows @ randomized_svd(rows, width, n_iter=2, random_state=0)[2].T
    rows = rows.toarray() if sp.issparse(rows) else np.ascontiguousarray(rows)
    rows -= rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    return rows


def _weighted_counts(counts: Any) -> sp.csr_matrix:
    from sklearn.feature_extraction.text import TfidfTransformer

    def doubles(rows: slice) -> sp.csr_matrix:
        return sp.csr_matrix(counts[rows], dtype=np.float64)  # large squares overflow float32

    weights = TfidfTransformer().fit(doubles(slice(None)))
    parts = (weights.transform(doubles(rows)) for rows in _row_ranges(counts.shape[0]))
    return sp.vstack([part.astype(np.float32) for part in parts])


def _steps(values: Floats) -> Floats:
    """Ramps between the quantiles, with a variance of 1 in all.

    A linear model can then bend anywhere, and scaling rows to unit length keeps more of a lone
    measurement than its sign.
    """
    knots = np.unique(np.quantile(values, np.linspace(0, 1, _STEPS + 1)))
    if len(knots) < 2:
        return np.zeros((len(values), 1), np.float32)
    ramps = ((values[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
    return (ramps / np.sqrt(ramps.var(axis=0).sum())).astype(np.float32)


def diffused(graph: Graph, values: Floats, restart: float, steps: int) -> Floats:
    """Personalised PageRank on Â, cut off after `steps`. Without restarts it is Â^steps."""
    if len(graph) >= LARGE:
        return _diffused_by_blocks(graph, values, restart, steps)
    onward, restarted = np.float32(1 - restart) * graph.propagation, np.float32(restart) * values
    for _ in range(steps):
        values = onward @ values
        values += restarted
    return values


def diffused_noise(graph: Graph, width: int) -> Floats:
    """Random rows of unit length, alike within a community."""
    probes = np.random.default_rng(0).standard_normal((len(graph), width), np.float32)
    probes = graph.propagation @ probes
    return unit_length(diffused(graph, probes, restart=0.05, steps=16))


def _diffused_by_blocks(graph: Graph, start: Floats, restart: float, steps: int) -> Floats:
    """In two buffers, and by a kernel that is worth compiling only at this size."""
    from graph_al.kernels.diffusion import diffuse
    from graph_al.kernels.linear import Sparse

    matrix, blocks = Sparse.of(graph.propagation), _row_ranges(len(graph))
    firsts, ends = [own.start for own in blocks], [own.stop for own in blocks]
    values = start = np.ascontiguousarray(start, np.float32)
    buffers = np.empty_like(start), np.empty_like(start)
    with ThreadPoolExecutor(_THREADS) as pool:
        for step in range(steps):
            advance = partial(diffuse, matrix, float(restart), start, values, buffers[step % 2])
            list(pool.map(advance, firsts, ends))
            values = buffers[step % 2]
    return values


def _row_ranges(count: int) -> list[slice]:
    size = _BLOCK if count >= LARGE else count
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def principal_components(vectors: Floats, count: int, contrast: float = 0) -> Floats:
    """The leading ones first, each times its relative deviation to the power of `contrast`."""
    vectors = centred(vectors)
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    variances, axes = variances[::-1][:count].clip(0) + 1e-30, axes[:, ::-1][:, :count]
    return vectors @ (axes * (variances / variances[0]) ** (contrast / 2)).astype(np.float32)


def summary(vectors: Floats, width: int) -> Floats:
    """Rows of unit length. Weak components, which are mostly noise, are weakened further."""
    return unit_length(principal_components(vectors, width, _CONTRAST))


def centred(vectors: Floats) -> Floats:
    return vectors - vectors.mean(axis=0, dtype=np.float64).astype(np.float32)


def unit_length(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    lengths[lengths <= _ROUNDING] = np.inf
    return vectors / lengths


def squared_distances(left: Floats, right: Floats) -> Floats:
    """(len(left), len(right)), by one matrix product, so a zero may come out slightly negative."""
    squares = (-2 * left) @ right.T
    squares += np.einsum("ij,ij->i", left, left)[:, None]
    squares += np.einsum("ij,ij->i", right, right)
    return squares
