"""The GCN's outputs for the whole graph, compiled. A strategy may want them after every query."""

from typing import Any, NamedTuple

import numpy as np

from graph_al.classifiers.compiled.training import Activations, Weights
from graph_al.kernels.compiler import inlined, kernel
from graph_al.kernels.dense_rows import DenseRows, gather_dense
from graph_al.kernels.lanes import LANES, LINE, load, load_line, store, zero_line, zeros
from graph_al.kernels.lanewise import where_positive
from graph_al.kernels.linear import Matrix, Rows
from graph_al.kernels.sliced import SLICE, Sliced, product, slice_sums


class WholeGraph(NamedTuple):
    """The `Operators`, sliced.

    With few features it is cheaper to hold first @ features, as `propagated`, in place of those
    two. Otherwise that has no rows.
    """

    nodes: Rows
    features: Sliced
    first: Sliced
    second: Sliced
    propagated: DenseRows


@kernel
def before_relu(graph: WholeGraph, weights: Weights, work: Activations) -> None:
    """Leave the first layer's sums in `work.sums`."""
    if graph.propagated.height:
        gather_dense(graph.propagated, graph.nodes, weights.first.value[:-1], work.sums)
    else:
        product(graph.features, weights.stacked, work.projected)
        product(graph.first, work.projected, work.sums)


@kernel
def predict(graph: WholeGraph, weights: Weights, work: Activations, scores: Matrix) -> Matrix:
    """(C, N) logits. `scores` is scratch space for each node's classes, in whole `LINE`s.

    The second hop comes last, as there are fewer classes than hidden units to carry along it.
    """
    second = weights.second.value
    by_unit = np.zeros((second.shape[1], scores.shape[1]), np.float32)
    for label in range(len(second)):
        for unit in range(len(by_unit)):
            by_unit[unit, label] = second[label, unit]
    active = np.empty((SLICE, len(by_unit)), np.float32)
    if graph.propagated.height:
        before_relu(graph, weights, work)
    else:
        product(graph.features, weights.stacked, work.projected)
    _own_scores(graph, by_unit, work, active, scores)
    logits = np.empty((len(second), len(graph.nodes)), np.float32)
    pooled = np.empty((SLICE, scores.shape[1]), np.float32)
    _pool(graph.second, scores, weights.bias.value, pooled, logits)
    return logits


@inlined
def _pool(second: Sliced, scores: Matrix, bias: Matrix, pooled: Matrix, logits: Matrix) -> None:
    """logits = (second @ scores + bias).T; `pooled` is scratch space for a slice."""
    for number in range(len(second.starts) - 1):
        for lane in range(0, scores.shape[1], LINE):
            for i, line in enumerate(slice_sums(second, number, scores, lane, zero_line())):
                store(pooled, i, lane, line + load_line(bias, 0, lane))
        for label in range(len(logits)):
            for i in range(SLICE):
                logits[label, second.rows[SLICE * number + i]] = pooled[i, label]


@inlined
def _own_scores(
    graph: WholeGraph, second: Matrix, work: Activations, active: Matrix, out: Matrix
) -> None:
    """out = ReLU(first layer) @ second, a slice at a time; `active` is scratch space for one.

    `work` holds the first layer's sums if the graph is dense, and else the projected features.
    """
    dense = graph.propagated.height > 0
    rows = graph.second.rows if dense else graph.first.rows
    for number in range(len(rows) // SLICE):
        for lane in range(0, active.shape[1], LANES):
            if dense:
                for i in range(SLICE):
                    block = load(work.sums, rows[SLICE * number + i], lane)
                    store(active, i, lane, where_positive(block, block))
            else:
                sums = slice_sums(graph.first, number, work.projected, lane, zeros())
                for i, block in enumerate(sums):
                    store(active, i, lane, where_positive(block, block))
        for lane in range(0, out.shape[1], LINE):
            for i, line in enumerate(_dense_lines(active, second, lane)):
                store(out, rows[SLICE * number + i], lane, line)


@inlined
def _dense_lines(rows: Matrix, weights: Matrix, lane: int) -> tuple[Any, ...]:
    """For each of a slice's `rows`, a `LINE` of its product with `weights`."""
    first, second, third, fourth = zero_line(), zero_line(), zero_line(), zero_line()
    for unit in range(len(weights)):
        line = load_line(weights, unit, lane)
        first += rows[0, unit] * line
        second += rows[1, unit] * line
        third += rows[2, unit] * line
        fourth += rows[3, unit] * line
    return first, second, third, fourth
