"""The GCN's training loop, compiled.

Activations are indexed by node, and each step touches only the rows that a `Field` lists.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.adam import Parameter, adam_step
from graph_al.kernels.compiler import kernel
from graph_al.kernels.dense import gather_packed, scatter_packed
from graph_al.kernels.fixed import Fixed, fixed_product
from graph_al.kernels.lanes import LANES, load, store, where_positive
from graph_al.kernels.linear import Matrix, Rows, Sparse, add_scaled, clear, dot, gather, scatter
from graph_al.kernels.sliced import Sliced, product

_ROWS_PER_DRAW = 16  # of dropout's factors, which so stay in the cache


class Operators(NamedTuple):
    """logits = second @ dropout(ReLU(first @ features @ W₁)) @ W₂ + bias"""

    features: Sparse
    first: Sparse
    second: Sparse


class Weights(NamedTuple):
    """W₁, W₂ transposed, and the (1, C) output bias, which stays zero unless it is learned."""

    first: Parameter
    second: Parameter
    bias: Parameter
    learns_bias: bool

    def copy(self) -> "Weights":
        return Weights(self.first.copy(), self.second.copy(), self.bias.copy(), self.learns_bias)


class Field(NamedTuple):
    """Some nodes, the nodes within one hop of them, and those within two.

    Where features are dense, `propagated` holds (first @ features)[one_hop], which spares every
    epoch the second hop. Otherwise it has no rows, and the features of the first `settled` nodes of
    `two_hops` are held sliced: by feature and, but for the very first, by node.
    """

    nodes: Rows
    one_hop: Rows
    two_hops: Rows
    settled: int
    features: Sliced
    by_feature: Sliced
    propagated: Matrix


class Rounded(NamedTuple):
    """A field's `propagated` and its transpose in fixed point, or nothing, to work in floats."""

    by_node: Fixed
    by_feature: Fixed
    features: Rows  # all their numbers


class Activations(NamedTuple):
    """Scratch space, which holds nothing between calls. The backward pass reuses it."""

    projected: Matrix
    hidden: Matrix
    hidden_gradient: Matrix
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
def _mix(bits: np.uint32) -> np.uint32:
    """MurmurHash3's finaliser. Hashing a counter needs no state, so it vectorises."""
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))


@kernel
def activate(hidden: Matrix, rows: Rows, rate: float, key: np.uint32) -> None:
    """ReLU and dropout."""
    threshold, scale = np.uint32(rate * 2.0**32), np.float32(1 / (1 - rate))
    factors = np.empty((_ROWS_PER_DRAW, hidden.shape[1]), np.float32)
    flat = factors.ravel()
    for first in range(0, len(rows), _ROWS_PER_DRAW):
        counter = np.uint32(key + np.uint32(first * hidden.shape[1]))
        for i in range(len(flat)):
            kept = _mix(np.uint32(counter + np.uint32(i))) >= threshold
            flat[i] = scale if kept else np.float32(0)
        for i in range(min(_ROWS_PER_DRAW, len(rows) - first)):
            for lane in range(0, hidden.shape[1], LANES):
                block = load(hidden, rows[first + i], lane) * load(factors, i, lane)
                store(hidden, rows[first + i], lane, where_positive(block, block))


@kernel
def _first_layer(
    operators: Operators, field: Field, rounded: Rounded, weights: Matrix, work: Activations
) -> None:
    if len(rounded.features):
        fixed_product(rounded.by_node, weights, rounded.features, work.hidden, field.one_hop)
    elif len(field.propagated):
        gather_packed(field.propagated, field.one_hop, weights, work.hidden)
    else:
        product(field.features, weights, work.projected)
        for rows in (field.two_hops[:1], field.two_hops[max(field.settled, 1) :]):
            gather(operators.features, rows, weights, work.projected)
        gather(operators.first, field.one_hop, work.projected, work.hidden)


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
    clear(field.one_hop, work.hidden_gradient)
    scatter(operators.second, field.nodes, pooled, work.hidden_gradient)


@kernel
def _first_layer_backward(
    operators: Operators,
    field: Field,
    rounded: Rounded,
    gradient: Matrix,
    work: Activations,
    dropout: float,
) -> None:
    # A dropped unit is zero like an inactive one, so one test undoes ReLU and dropout together.
    scale = np.float32(1 / (1 - dropout))
    for row in field.one_hop:
        for lane in range(0, work.hidden.shape[1], LANES):
            slope = scale * load(work.hidden_gradient, row, lane)
            slope = where_positive(load(work.hidden, row, lane), slope)
            store(work.hidden_gradient, row, lane, slope)
    if len(rounded.features):
        slopes = work.hidden_gradient
        fixed_product(rounded.by_feature, slopes, field.one_hop, gradient, rounded.features)
    elif len(field.propagated):
        scatter_packed(field.propagated, field.one_hop, work.hidden_gradient, gradient)
    else:
        clear(field.two_hops, work.projected)
        scatter(operators.first, field.one_hop, work.hidden_gradient, work.projected)
        product(field.by_feature, work.projected, gradient)
        recent = field.two_hops[field.settled :]
        scatter(operators.features, recent, work.projected, gradient)


@kernel
def train(
    operators: Operators,
    field: Field,
    rounded: Rounded,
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
    first, second, bias, learns_bias = weights
    losses = np.empty(steps[1] - steps[0], np.float32)
    for epoch, step in enumerate(range(*steps)):
        _first_layer(operators, field, rounded, first.value, work)
        activate(work.hidden, field.one_hop, dropout, _mix(np.uint32(_mix(np.uint32(seed)) + step)))
        logits = _second_layer(operators, field, second.value, bias.value, work)
        losses[epoch] = (
            _sigmoid_loss(logits, targets) if multilabel else _softmax_loss(logits, targets)
        )
        _second_layer_backward(operators, field, second, work, logits)
        _first_layer_backward(operators, field, rounded, first.gradient, work, dropout)
        adam_step(first, step, learning_rate, weight_decay)
        adam_step(second, step, learning_rate, weight_decay)
        if learns_bias:
            for label in range(len(logits)):
                bias.gradient[0, label] = logits[label].sum()
            adam_step(bias, step, learning_rate, weight_decay)
    return losses
