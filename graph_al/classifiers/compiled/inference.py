"""Computes the compiled GCN's outputs for all nodes, as a strategy may need after each query."""

from typing import Any, NamedTuple

import numpy as np

from graph_al.classifiers.compiled.training import Activations, GCNWeights
from graph_al.kernels.compiler import inline_kernel, kernel
from graph_al.kernels.dense import GrowableMatrix, gather_dense
from graph_al.kernels.linalg import Indices, Matrix
from graph_al.kernels.simd import LANES, LINE_FLOATS, load, load_line, store, zero_line, zeros
from graph_al.kernels.sliced import SLICE_ROWS, SlicedMatrix, matmul, matmul_slice
from graph_al.kernels.vector_math import where_positive


class WholeGraph(NamedTuple):
    """Holds the GCN's operators for all nodes, in the sliced format.

    With few features it is cheaper to hold first @ features, as `propagated`, in place of those
    two. Otherwise `propagated` has no rows.
    """

    nodes: Indices
    features: SlicedMatrix
    first: SlicedMatrix
    second: SlicedMatrix
    propagated: GrowableMatrix


@kernel
def compute_preactivations(graph: WholeGraph, weights: GCNWeights, work: Activations) -> None:
    """Write every node's first-layer pre-activations to `work.sums`."""
    if graph.propagated.height:
        gather_dense(graph.propagated, graph.nodes, weights.first.value[:-1], work.sums)
    else:
        matmul(graph.features, weights.stacked, work.projected)
        matmul(graph.first, work.projected, work.sums)


@kernel
def predict(graph: WholeGraph, weights: GCNWeights, work: Activations, scores: Matrix) -> Matrix:
    """Return the (C, N) logits of all nodes, without dropout.

    `scores` is scratch space for each node's class scores, padded to whole cache lines. The second
    hop comes after W₂, because there are fewer classes than hidden units to propagate.
    """
    second = weights.second.value
    transposed = np.zeros((second.shape[1], scores.shape[1]), np.float32)
    for c in range(len(second)):
        for unit in range(len(transposed)):
            transposed[unit, c] = second[c, unit]
    active = np.empty((SLICE_ROWS, len(transposed)), np.float32)
    if graph.propagated.height:
        compute_preactivations(graph, weights, work)
    else:
        matmul(graph.features, weights.stacked, work.projected)
    _compute_scores(graph, transposed, work, active, scores)
    logits = np.empty((len(second), len(graph.nodes)), np.float32)
    pooled = np.empty((SLICE_ROWS, scores.shape[1]), np.float32)
    _propagate(graph.second, scores, weights.bias.value, pooled, logits)
    return logits


@inline_kernel
def _propagate(
    second: SlicedMatrix, scores: Matrix, bias: Matrix, pooled: Matrix, logits: Matrix
) -> None:
    """Set `logits = (second @ scores + bias).T`. `pooled` is scratch space for one slice."""
    for index in range(len(second.starts) - 1):
        for offset in range(0, scores.shape[1], LINE_FLOATS):
            for i, line in enumerate(matmul_slice(second, index, scores, offset, zero_line())):
                store(pooled, i, offset, line + load_line(bias, 0, offset))
        for c in range(len(logits)):
            for i in range(SLICE_ROWS):
                logits[c, second.rows[SLICE_ROWS * index + i]] = pooled[i, c]


@inline_kernel
def _compute_scores(
    graph: WholeGraph, second: Matrix, work: Activations, active: Matrix, out: Matrix
) -> None:
    """Set `out = ReLU(first layer) @ second`, slice by slice. `active` is scratch space for one.

    `second` is W₂. `work` must hold the first layer's pre-activations if `graph.propagated` has
    rows, and otherwise the projected features.
    """
    dense = graph.propagated.height > 0
    rows = graph.second.rows if dense else graph.first.rows
    for index in range(len(rows) // SLICE_ROWS):
        for offset in range(0, active.shape[1], LANES):
            if dense:
                for i in range(SLICE_ROWS):
                    vector = load(work.sums, rows[SLICE_ROWS * index + i], offset)
                    store(active, i, offset, where_positive(vector, vector))
            else:
                sums = matmul_slice(graph.first, index, work.projected, offset, zeros())
                for i, vector in enumerate(sums):
                    store(active, i, offset, where_positive(vector, vector))
        for offset in range(0, out.shape[1], LINE_FLOATS):
            for i, line in enumerate(_multiply_slice(active, second, offset)):
                store(out, rows[SLICE_ROWS * index + i], offset, line)


@inline_kernel
def _multiply_slice(rows: Matrix, weights: Matrix, offset: int) -> tuple[Any, ...]:
    """Return one cache line of `rows @ weights`, from column `offset`, for each of four rows."""
    first, second, third, fourth = zero_line(), zero_line(), zero_line(), zero_line()
    for unit in range(len(weights)):
        line = load_line(weights, unit, offset)
        first += rows[0, unit] * line
        second += rows[1, unit] * line
        third += rows[2, unit] * line
        fourth += rows[3, unit] * line
    return first, second, third, fourth
