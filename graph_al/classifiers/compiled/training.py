"""The GCN's training loop, compiled.

Activations are indexed by node, and each step touches only the rows that a `Field` lists.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.adam import Pace, Parameter, adam_step, pace_at, step_block
from graph_al.kernels.compiler import kernel
from graph_al.kernels.dense_rows import DenseRows, gather_dense, scatter_dense
from graph_al.kernels.dropout import activate, mix
from graph_al.kernels.lanes import LANES, load, padded, store, zeros
from graph_al.kernels.lanewise import where_positive
from graph_al.kernels.linear import (
    Matrix,
    Rows,
    Sparse,
    add_scaled,
    clear,
    copy_rows,
    dot,
    gather,
    scatter,
)
from graph_al.kernels.sliced import Sliced, product


class Operators(NamedTuple):
    """logits = second @ dropout(ReLU(first @ features @ [W₁; centre @ W₁])) @ W₂ + bias"""

    features: Sparse
    first: Sparse
    second: Sparse
    centre: NDArray[np.float32]


class Weights(NamedTuple):
    """W₁, W₂ transposed, and the (1, C) output bias, which stays zero unless it is learned.

    `stacked` is [W₁; centre @ W₁], and may be `HALVED`. `first` has a row for the centre too, of
    which only the gradient is used.
    """

    first: Parameter
    second: Parameter
    bias: Parameter
    learns_bias: bool
    stacked: Matrix

    def copy(self) -> "Weights":
        stacked = padded(len(self.stacked), self.stacked.shape[1], dtype=self.stacked.dtype)
        stacked[:] = self.stacked
        parameters = self.first.copy(), self.second.copy(), self.bias.copy()
        return Weights(*parameters, self.learns_bias, stacked)


class Part(NamedTuple):
    """Some rows of a sparse matrix: the `settled` ones, sliced both ways, and the `recent` ones."""

    settled: Sliced
    transposed: Sliced
    recent: Rows


class Field(NamedTuple):
    """Some nodes, the nodes within one hop of them, and those within two.

    Where features are dense, `propagated` holds (first @ features)[one_hop], which spares every
    epoch the second hop. Otherwise it has no rows, and the parts hold first[one_hop] and
    features[two_hops].
    """

    nodes: Rows
    one_hop: Rows
    two_hops: Rows
    first: Part
    features: Part
    propagated: DenseRows


class Activations(NamedTuple):
    """Scratch space, which holds nothing between calls. The backward pass reuses it.

    Products read the rows of the first two at random, so those may be `HALVED`.
    """

    projected: Matrix
    hidden: Matrix
    sums: Matrix
    pooled: Matrix


@kernel
def reach(matrix: Sparse, rows: Rows, reached: NDArray[np.bool_]) -> Rows:
    """Mark the columns that `rows` touch, and return those that were not marked before."""
    starts, columns, _ = matrix
    found = np.empty(len(reached), np.uint32)
    count = 0
    for row in rows:
        for column in columns[starts[row] : starts[row + 1]]:
            if not reached[column]:
                reached[column] = True
                found[count] = column
                count += 1
    return found[:count].copy()


@kernel
def _first_layer(operators: Operators, field: Field, weights: Weights, work: Activations) -> None:
    if field.propagated.height:
        gather_dense(field.propagated, field.one_hop, weights.first.value[:-1], work.hidden)
    else:
        product(field.features.settled, weights.stacked, work.projected)
        gather(operators.features, field.features.recent, weights.stacked, work.projected)
        product(field.first.settled, work.projected, work.hidden)
        gather(operators.first, field.first.recent, work.projected, work.hidden)


@kernel
def _second_layer(
    operators: Operators, field: Field, weights: Matrix, bias: Matrix, work: Activations
) -> Matrix:
    """(C, n) logits. `weights` is W₂ transposed: a row per class."""
    pooled = work.pooled
    gather(operators.second, field.nodes, work.hidden, pooled)
    logits = np.empty((len(weights), len(field.nodes)), np.float32)
    for i, node in enumerate(field.nodes):
        for label in range(len(weights)):
            logits[label, i] = dot(pooled, node, weights, label) + bias[0, label]
    return logits


@kernel
def _softmax_loss(logits: Matrix, targets: NDArray[np.bool_]) -> float:
    """Mean cross-entropy. The logits are replaced by their gradient."""
    classes, count = logits.shape
    loss = 0.0
    for i in range(count):
        top = logits[:, i].max()
        normaliser = np.float32(0)
        for label in range(classes):
            loss -= targets[i, label] * (logits[label, i] - top)
            logits[label, i] = np.exp(logits[label, i] - top)
            normaliser += logits[label, i]
        loss += np.log(normaliser)
        for label in range(classes):
            logits[label, i] = (logits[label, i] / normaliser - targets[i, label]) / count
    return loss / count


@kernel
def _sigmoid_loss(logits: Matrix, targets: NDArray[np.bool_]) -> float:
    """Binary cross-entropy summed over labels. The logits are replaced by their gradient."""
    classes, count = logits.shape
    loss = 0.0
    for i in range(count):
        for label in range(classes):
            logit = logits[label, i]
            tail = np.exp(-abs(logit))
            loss += max(logit, 0) - logit * targets[i, label] + np.log1p(tail)
            logits[label, i] = ((1 if logit > 0 else tail) / (1 + tail) - targets[i, label]) / count
    return loss / count


@kernel
def _second_layer_backward(
    operators: Operators, field: Field, weights: Parameter, work: Activations, errors: Matrix
) -> None:
    pooled, value, gradient = work.pooled, weights.value, weights.gradient
    for i, node in enumerate(field.nodes):
        for label in range(len(errors)):
            add_scaled(gradient, label, errors[label, i], pooled, node)
    clear(field.nodes, pooled)
    for i, node in enumerate(field.nodes):
        for label in range(len(errors)):
            add_scaled(pooled, node, errors[label, i], value, label)
    clear(field.one_hop, work.sums)
    scatter(operators.second, field.nodes, pooled, work.sums)


@kernel
def _first_layer_backward(
    operators: Operators, field: Field, gradient: Matrix, work: Activations, dropout: float
) -> None:
    # A dropped unit is zero like an inactive one, so one test undoes ReLU and dropout together.
    scale, slopes = np.float32(1 / (1 - dropout)), work.hidden
    for row in field.one_hop:
        for lane in range(0, slopes.shape[1], LANES):
            slope = where_positive(load(work.hidden, row, lane), load(work.sums, row, lane))
            store(slopes, row, lane, scale * slope)
    if field.propagated.height:
        scatter_dense(field.propagated, field.one_hop, slopes, gradient[:-1])
    else:
        clear(field.features.recent, work.sums)
        product(field.first.transposed, slopes, work.sums)
        scatter(operators.first, field.first.recent, slopes, work.sums)
        copy_rows(field.two_hops, work.sums, work.projected)
        product(field.features.transposed, work.projected, gradient)
        scatter(operators.features, field.features.recent, work.sums, gradient)


@kernel
def _step_first_layer(weights: Weights, centre: NDArray[np.float32], pace: Pace) -> None:
    """Adam, and in the same pass all else that touches every row of W₁."""
    first, stacked, last = weights.first, weights.stacked, len(centre)
    for lane in range(0, stacked.shape[1], LANES):
        by_centre, projected = load(first.gradient, last, lane), zeros()
        for row in range(last):
            gradient = load(first.gradient, row, lane) + centre[row] * by_centre
            value = step_block(first, row, lane, gradient, pace)
            store(stacked, row, lane, value)
            projected += centre[row] * value
        store(stacked, last, lane, projected)
        store(first.gradient, last, lane, zeros())


@kernel
def train(
    operators: Operators,
    field: Field,
    targets: NDArray[np.bool_],
    multilabel: bool,
    weights: Weights,
    work: Activations,
    steps: tuple[int, int],
    rates: tuple[float, float, float],
    seed: int,
) -> NDArray[np.float32]:
    """Take the Adam steps in `range(*steps)`; `rates` is learning rate, decay and dropout."""
    learning_rate, weight_decay, dropout = rates
    first, second, bias, learns_bias, _ = weights
    losses = np.empty(steps[1] - steps[0], np.float32)
    for epoch, step in enumerate(range(*steps)):
        _first_layer(operators, field, weights, work)
        activate(work.hidden, field.one_hop, dropout, mix(np.uint32(mix(np.uint32(seed)) + step)))
        logits = _second_layer(operators, field, second.value, bias.value, work)
        losses[epoch] = (
            _sigmoid_loss(logits, targets) if multilabel else _softmax_loss(logits, targets)
        )
        _second_layer_backward(operators, field, second, work, logits)
        _first_layer_backward(operators, field, first.gradient, work, dropout)
        _step_first_layer(weights, operators.centre, pace_at(step, learning_rate, weight_decay))
        adam_step(second, step, learning_rate, weight_decay)
        if learns_bias:
            for label in range(len(logits)):
                bias.gradient[0, label] = logits[label].sum()
            adam_step(bias, step, learning_rate, weight_decay)
    return losses
