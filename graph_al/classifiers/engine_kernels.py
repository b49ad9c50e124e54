"""The GCN's forward pass, backward pass and training loop, compiled.

Activations are indexed by node, and each step touches only the rows that a `Field` lists. So
training on a receptive field and predicting for the whole graph are the same code.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.adam import Parameter, adam_step
from graph_al.kernels.compiler import kernel
from graph_al.kernels.dense import gather_packed, scatter_packed
from graph_al.kernels.lanes import LANES, load, store, where_positive
from graph_al.kernels.linear import Matrix, Rows, Sparse, add_scaled, clear, dot, gather, scatter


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
    epoch the second hop. Otherwise it has no rows.
    """

    nodes: Rows
    one_hop: Rows
    two_hops: Rows
    propagated: Matrix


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
def drop(hidden: Matrix, rows: Rows, rate: float, key: np.uint32) -> None:
    threshold, scale = np.uint32(rate * 2.0**32), np.float32(1 / (1 - rate))
    factors = np.empty((len(rows), hidden.shape[1]), np.float32)
    flat = factors.ravel()
    for i in range(len(flat)):
        flat[i] = scale if _mix(np.uint32(key + np.uint32(i))) >= threshold else np.float32(0)
    for i, row in enumerate(rows):
        for lane in range(0, hidden.shape[1], LANES):
            store(hidden, row, lane, load(hidden, row, lane) * load(factors, i, lane))


@kernel
def _rectify(hidden: Matrix, rows: Rows, values: Matrix, scale: float) -> None:
    """Keep `values`, scaled, where `hidden` is positive."""
    for row in rows:
        for lane in range(0, hidden.shape[1], LANES):
            kept = where_positive(load(hidden, row, lane), load(values, row, lane))
            store(values, row, lane, scale * kept)


@kernel
def first_layer(operators: Operators, field: Field, weights: Matrix, work: Activations) -> None:
    if len(field.propagated):
        gather_packed(field.propagated, field.one_hop, weights, work.hidden)
    else:
        gather(operators.features, field.two_hops, weights, work.projected)
        gather(operators.first, field.one_hop, work.projected, work.hidden)
    _rectify(work.hidden, field.one_hop, work.hidden, 1.0)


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
    operators: Operators, field: Field, weights: Parameter, work: Activations, dropout: float
) -> None:
    # A dropped unit is zero like an inactive one, so one test undoes ReLU and dropout together.
    _rectify(work.hidden, field.one_hop, work.hidden_gradient, 1 / (1 - dropout))
    if len(field.propagated):
        scatter_packed(field.propagated, field.one_hop, work.hidden_gradient, weights.gradient)
    else:
        clear(field.two_hops, work.projected)
        scatter(operators.first, field.one_hop, work.hidden_gradient, work.projected)
        scatter(operators.features, field.two_hops, work.projected, weights.gradient)


@kernel
def predict(operators: Operators, field: Field, weights: Weights, work: Activations) -> Matrix:
    first_layer(operators, field, weights.first.value, work)
    return _second_layer(operators, field, weights.second.value, weights.bias.value, work)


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
    first, second, bias, learns_bias = weights
    losses = np.empty(steps[1] - steps[0], np.float32)
    for epoch, step in enumerate(range(*steps)):
        first_layer(operators, field, first.value, work)
        drop(work.hidden, field.one_hop, dropout, _mix(np.uint32(_mix(np.uint32(seed)) + step)))
        logits = _second_layer(operators, field, second.value, bias.value, work)
        losses[epoch] = (
            _sigmoid_loss(logits, targets) if multilabel else _softmax_loss(logits, targets)
        )
        _second_layer_backward(operators, field, second, work, logits)
        _first_layer_backward(operators, field, first, work, dropout)
        adam_step(first, step, learning_rate, weight_decay)
        adam_step(second, step, learning_rate, weight_decay)
        if learns_bias:
            for label in range(len(logits)):
                bias.gradient[0, label] = logits[label].sum()
            adam_step(bias, step, learning_rate, weight_decay)
    return losses
