"""Implements the GCN's training loop with compiled kernels.

Activations are indexed by node, and each step touches only the rows in the receptive field of the
labelled nodes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.adam import Parameter, StepRates, adam_step, correct_bias, step_vector
from graph_al.kernels.compiler import kernel
from graph_al.kernels.dense import GrowableMatrix, gather_dense, scatter_dense
from graph_al.kernels.dropout import hash32, relu_dropout
from graph_al.kernels.linalg import (
    CSRMatrix,
    Indices,
    Matrix,
    add_scaled,
    copy_rows,
    dot,
    gather,
    scatter,
    zero_rows,
)
from graph_al.kernels.simd import LANES, load, padded_zeros, store, zeros
from graph_al.kernels.sliced import SlicedMatrix, matmul
from graph_al.kernels.vector_math import where_positive


class Operators(NamedTuple):
    """Holds the GCN's fixed inputs: the features, each layer's propagation matrix and the mean.

    logits = second @ dropout(ReLU(first @ features @ [W₁; centre @ W₁])) @ W₂ + bias

    `features` and `first` are augmented so that they subtract `centre` implicitly.
    """

    features: CSRMatrix
    first: CSRMatrix
    second: CSRMatrix
    centre: NDArray[np.float32]


class GCNWeights(NamedTuple):
    """Holds the GCN's parameters: W₁, W₂ transposed, and the (1, C) output bias.

    The bias stays zero unless `learns_bias`. `stacked` is [W₁; centre @ W₁], and may be bfloat16.
    `first` has an extra row for the centre too, of which only the gradient is used.
    """

    first: Parameter
    second: Parameter
    bias: Parameter
    learns_bias: bool
    stacked: Matrix

    def copy(self) -> "GCNWeights":
        """Return a deep copy that is still aligned and padded."""
        stacked = padded_zeros(len(self.stacked), self.stacked.shape[1], dtype=self.stacked.dtype)
        stacked[:] = self.stacked
        parameters = self.first.copy(), self.second.copy(), self.bias.copy()
        return GCNWeights(*parameters, self.learns_bias, stacked)


class RowSubset(NamedTuple):
    """Holds a growing subset of the rows of a sparse matrix.

    Attributes:
        settled: the older rows, in the sliced format.
        transposed: the transpose of those rows, also sliced.
        recent: the indices of the rows added since, which are read from the CSR matrix.
    """

    settled: SlicedMatrix
    transposed: SlicedMatrix
    recent: Indices


class ReceptiveField(NamedTuple):
    """Lists the labelled nodes, the nodes within one hop of them, and those within two.

    Where features are dense, `propagated` holds (first @ features)[one_hop], which saves every
    epoch the second hop. Otherwise it has no rows, and the fields `first` and `features` hold
    first[one_hop] and features[two_hops].
    """

    nodes: Indices
    one_hop: Indices
    two_hops: Indices
    first: RowSubset
    features: RowSubset
    propagated: GrowableMatrix


class Activations(NamedTuple):
    """Provides scratch matrices with a row per node, which keep nothing between calls.

    Products read the rows of `projected` and `hidden` in random order, so those two may be
    bfloat16. The backward pass reuses all four for gradients.

    Attributes:
        projected: features @ [W₁; centre @ W₁].
        hidden: the hidden layer.
        sums: float32 accumulators, for gradients and for the hidden layer before the ReLU.
        pooled: second @ hidden.
    """

    projected: Matrix
    hidden: Matrix
    sums: Matrix
    pooled: Matrix


@kernel
def mark_reached(matrix: CSRMatrix, rows: Indices, reached: NDArray[np.bool_]) -> Indices:
    """Mark in `reached` the columns in which `rows` have entries, and return the new ones."""
    starts, columns, _ = matrix
    new_columns = np.empty(len(reached), np.uint32)
    count = 0
    for row in rows:
        for column in columns[starts[row] : starts[row + 1]]:
            if not reached[column]:
                reached[column] = True
                new_columns[count] = column
                count += 1
    return new_columns[:count].copy()


@kernel
def _forward_first(
    operators: Operators, field: ReceptiveField, weights: GCNWeights, work: Activations
) -> None:
    """Write the first layer's pre-activations to `work.hidden`, for the nodes within one hop."""
    if field.propagated.height:
        gather_dense(field.propagated, field.one_hop, weights.first.value[:-1], work.hidden)
    else:
        matmul(field.features.settled, weights.stacked, work.projected)
        gather(operators.features, field.features.recent, weights.stacked, work.projected)
        matmul(field.first.settled, work.projected, work.hidden)
        gather(operators.first, field.first.recent, work.projected, work.hidden)


@kernel
def _forward_second(
    operators: Operators, field: ReceptiveField, weights: Matrix, bias: Matrix, work: Activations
) -> Matrix:
    """Return the (C, n) logits of the labelled nodes. `weights` is W₂ transposed."""
    pooled = work.pooled
    gather(operators.second, field.nodes, work.hidden, pooled)
    logits = np.empty((len(weights), len(field.nodes)), np.float32)
    for i, node in enumerate(field.nodes):
        for c in range(len(weights)):
            logits[c, i] = dot(pooled, node, weights, c) + bias[0, c]
    return logits


@kernel
def _softmax_loss(
    logits: Matrix, targets: NDArray[Any], sample_weight: NDArray[np.float32]
) -> float:
    """Return the mean cross-entropy, and overwrite the (C, n) logits with their gradient."""
    classes, count = logits.shape
    loss = 0.0
    for i in range(count):
        max_logit = logits[:, i].max()
        normaliser = np.float32(0)
        for c in range(classes):
            loss -= sample_weight[i] * targets[i, c] * (logits[c, i] - max_logit)
            logits[c, i] = np.exp(logits[c, i] - max_logit)
            normaliser += logits[c, i]
        loss += sample_weight[i] * np.log(normaliser)
        for c in range(classes):
            logits[c, i] = (logits[c, i] / normaliser - targets[i, c]) / count
    logits *= sample_weight
    return loss / count


@kernel
def _sigmoid_loss(
    logits: Matrix, targets: NDArray[Any], sample_weight: NDArray[np.float32]
) -> float:
    """Return the mean binary cross-entropy, and overwrite the (C, n) logits with their gradient.

    The loss is summed over the classes and averaged over the nodes.
    """
    classes, count = logits.shape
    loss = 0.0
    for i in range(count):
        for c in range(classes):
            logit = logits[c, i]
            tail = np.exp(-abs(logit))
            loss += sample_weight[i] * (max(logit, 0) - logit * targets[i, c] + np.log1p(tail))
            logits[c, i] = ((1 if logit > 0 else tail) / (1 + tail) - targets[i, c]) / count
    logits *= sample_weight
    return loss / count


@kernel
def _backward_second(
    operators: Operators,
    field: ReceptiveField,
    weights: Parameter,
    work: Activations,
    logit_grads: Matrix,
) -> None:
    """Accumulate the gradient of W₂, and leave that of the hidden layer in `work.sums`."""
    pooled, value, gradient = work.pooled, weights.value, weights.gradient
    for i, node in enumerate(field.nodes):
        for c in range(len(logit_grads)):
            add_scaled(gradient, c, logit_grads[c, i], pooled, node)
    zero_rows(field.nodes, pooled)
    for i, node in enumerate(field.nodes):
        for c in range(len(logit_grads)):
            add_scaled(pooled, node, logit_grads[c, i], value, c)
    zero_rows(field.one_hop, work.sums)
    scatter(operators.second, field.nodes, pooled, work.sums)


@kernel
def _backward_first(
    operators: Operators, field: ReceptiveField, gradient: Matrix, work: Activations, dropout: float
) -> None:
    """Backpropagate `work.sums` through dropout, ReLU and the first layer into `gradient`."""
    # A dropped unit is zero like an inactive one, so one test undoes ReLU and dropout together.
    scale, grads = np.float32(1 / (1 - dropout)), work.hidden
    for row in field.one_hop:
        for offset in range(0, grads.shape[1], LANES):
            grad = where_positive(load(work.hidden, row, offset), load(work.sums, row, offset))
            store(grads, row, offset, scale * grad)
    if field.propagated.height:
        scatter_dense(field.propagated, field.one_hop, grads, gradient[:-1])
    else:
        zero_rows(field.features.recent, work.sums)
        matmul(field.first.transposed, grads, work.sums)
        scatter(operators.first, field.first.recent, grads, work.sums)
        copy_rows(field.two_hops, work.sums, work.projected)
        matmul(field.features.transposed, work.projected, gradient)
        scatter(operators.features, field.features.recent, work.sums, gradient)


@kernel
def _step_first(weights: GCNWeights, centre: NDArray[np.float32], rates: StepRates) -> None:
    """Take an Adam step on W₁.

    The same pass over its rows adds the centre's share of the gradient, and refreshes `stacked`.
    """
    first, stacked, last = weights.first, weights.stacked, len(centre)
    for offset in range(0, stacked.shape[1], LANES):
        centre_grad, projected = load(first.gradient, last, offset), zeros()
        for row in range(last):
            gradient = load(first.gradient, row, offset) + centre[row] * centre_grad
            value = step_vector(first, row, offset, gradient, rates)
            store(stacked, row, offset, value)
            projected += centre[row] * value
        store(stacked, last, offset, projected)
        store(first.gradient, last, offset, zeros())


@kernel
def train(
    operators: Operators,
    field: ReceptiveField,
    targets: NDArray[Any],
    sample_weight: NDArray[np.float32],
    multilabel: bool,
    weights: GCNWeights,
    work: Activations,
    steps: tuple[int, int],
    rates: tuple[float, float, float],
    seed: int,
) -> NDArray[np.float32]:
    """Train `weights` in place by full-batch Adam, and return the loss of each epoch.

    Args:
        operators: the graph's features and propagation matrices.
        field: the n labelled nodes and their receptive field.
        targets: the (n, C) classes of those nodes, as booleans or as probabilities.
        sample_weight: their (n,) weights in the loss, with a mean of 1.
        multilabel: whether the loss uses a sigmoid per class, and not a softmax.
        weights: the parameters, with Adam's state.
        work: scratch space.
        steps: the start and stop of the range of step numbers, which count from 1.
        rates: the learning rate, the weight decay and the dropout rate.
        seed: with the step number, this determines the dropout mask.
    """
    learning_rate, weight_decay, dropout = rates
    first, second, bias, learns_bias, _ = weights
    losses = np.empty(steps[1] - steps[0], np.float32)
    for epoch, step in enumerate(range(*steps)):
        _forward_first(operators, field, weights, work)
        key = hash32(np.uint32(hash32(np.uint32(seed)) + step))
        relu_dropout(work.hidden, field.one_hop, dropout, key)
        logits = _forward_second(operators, field, second.value, bias.value, work)
        if multilabel:
            losses[epoch] = _sigmoid_loss(logits, targets, sample_weight)
        else:
            losses[epoch] = _softmax_loss(logits, targets, sample_weight)
        _backward_second(operators, field, second, work, logits)
        _backward_first(operators, field, first.gradient, work, dropout)
        _step_first(weights, operators.centre, correct_bias(step, learning_rate, weight_decay))
        adam_step(second, step, learning_rate, weight_decay)
        if learns_bias:
            for c in range(len(logits)):
                bias.gradient[0, c] = logits[c].sum()
            adam_step(bias, step, learning_rate, weight_decay)
    return losses
