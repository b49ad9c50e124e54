"""Evaluate and differentiate the policy network of DAG's Eq. 1 (Hu et al., 2019).

    π = softmax over the pool of  Â ReLU(Â X W) v + S u

The second layer has no activation, so its matrix and Eq. 1's w are folded into one vector v, and
the second propagation is one column wide. The layers are one matrix with a column per hidden unit:
rows for the static features, for the history, for the entropy and the labelled flag, and last v.
S u is the direct term (`graph_al.policy.direct`), which is optional and not in the paper.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats
from graph_al.kernels.compiler import kernel
from graph_al.kernels.linalg import Matrix, add_scaled
from graph_al.kernels.simd import LANES, load, pad, padded_zeros, store, zeros
from graph_al.kernels.sliced import SlicedMatrix, matvec
from graph_al.kernels.vector_math import reduce_sum, where_positive
from graph_al.policy.direct import NUM_DYNAMIC
from graph_al.policy.state import PolicyState, StateBuilder

Distribution = NDArray[np.float64]  # a probability for each node of a state's pool
_ENTROPY, _LABELLED, _HEAD = -3, -2, -1  # rows of the layers' matrix
_HEAD_GAIN = 5


class PolicyWeights(NamedTuple):
    """Holds a policy network's weights, or their gradient."""

    layers: Matrix
    direct: Floats  # u; empty without the direct term

    @classmethod
    def total(cls, parts: Iterable[Self], scale: float = 1) -> Self:
        """Return the sum of `parts` times `scale`, in new arrays."""
        layers, direct = (np.sum(part, axis=0) * scale for part in zip(*parts, strict=True))
        return cls(layers, direct)


def initial_weights(
    width: int, hidden: int, rng: np.random.Generator, favour_hubs: bool = True
) -> Matrix:
    """Draw Glorot weights for `width` structural features and `hidden` units.

    With `favour_hubs`, v is large and positive. Every node then passes a positive value to its
    neighbours, which favours the centres of stars. From a uniform start a policy would almost never
    try a large graph's few hubs. Otherwise v is zero, and the direct term decides the first picks.
    """
    inputs = 2 * width + 4
    weights = rng.uniform(-1, 1, (inputs + 1, hidden)) * np.sqrt(6 / (inputs + hidden))
    weights[_HEAD] = favour_hubs * _HEAD_GAIN * np.abs(weights[_HEAD])
    return weights.astype(np.float32)


def structure_width(weights: Matrix) -> int:
    """Return the number of structural features that these layers read."""
    return (len(weights) - 5) // 2


class PolicyNetwork:
    """Applies fixed weights to the states of one graph.

    The static features pass through the first layer once, when the network is built.
    """

    def __init__(self, weights: PolicyWeights, states: StateBuilder) -> None:
        self.states = states
        self._layers = pad(weights.layers)
        self._base = padded_zeros(len(states.static), weights.layers.shape[1])
        np.matmul(states.static, self._layers[: states.static.shape[1]], out=self._base)
        self._dynamic, static = np.split(weights.direct, [NUM_DYNAMIC])
        self._static_scores = states.direct_features @ static

    def distribution(self, state: PolicyState) -> Distribution:
        """Return π(· | state): the probability of picking each node of the state's pool."""
        graph = self.states.propagation, self.states.row_sums
        direct = self._static_scores, self._dynamic
        scores = _pool_logits(self._base, self._layers, *graph, state, *direct)
        return _normalise(np.exp(scores, out=scores))  # numpy's is vectorised, and numba's is not

    def gradient(
        self, states: Sequence[PolicyState], dlogits: Iterable[Distribution]
    ) -> PolicyWeights:
        """Backpropagate to the weights, and sum over the states.

        `dlogits` holds, for each state, the objective's gradient in the pool's logits. The
        layers of the result are padded to the kernels' width.
        """
        layers, base = padded_zeros(*self._layers.shape), padded_zeros(*self._base.shape)
        dynamic, by_node = np.zeros_like(self._dynamic), np.zeros_like(self._static_scores)
        graph = self.states.propagation, self.states.row_sums
        for step in zip(states, dlogits, strict=True):
            _backward(self._base, self._layers, *graph, *step, layers, base, dynamic, by_node)
        layers[: self.states.static.shape[1]] = self.states.static.T @ base
        direct = np.concatenate([dynamic, by_node @ self.states.direct_features])
        return PolicyWeights(layers, direct)


@kernel
def _history_input(weights: Matrix, history: Floats) -> Matrix:
    """Return the first layer's input from the history, which is the same at every node."""
    shared = np.zeros((1, weights.shape[1]), np.float32)
    for i, value in enumerate(history):
        add_scaled(shared, 0, value, weights, len(history) + 2 + i)
    return shared


@kernel
def _pool_logits(
    base: Matrix,
    weights: Matrix,
    propagation: SlicedMatrix,
    row_sums: Floats,
    state: PolicyState,
    static_scores: Floats,
    dynamic_weights: Floats,
) -> Floats:
    """Return the logits of the pool's nodes, minus their maximum.

    `base` is the first layer's input from the static features.
    """
    entropy, labelled, history, pool, dynamic = state
    shared, rows = _history_input(weights, history), len(weights)
    values = np.empty(len(base), np.float32)
    for node in range(len(base)):
        output = zeros()
        for lane in range(0, base.shape[1], LANES):
            hidden = load(base, node, lane) + row_sums[node] * load(shared, 0, lane)
            hidden += entropy[node] * load(weights, rows + _ENTROPY, lane)
            hidden += labelled[node] * load(weights, rows + _LABELLED, lane)
            output += where_positive(hidden, hidden) * load(weights, rows + _HEAD, lane)
        values[node] = reduce_sum(output)
    scores = matvec(propagation, values) + static_scores
    for column, weight in enumerate(dynamic_weights):
        for node in range(len(scores)):
            scores[node] += weight * dynamic[column, node]
    in_pool, highest = np.empty(len(pool), np.float32), np.float32(-np.inf)
    for index, node in enumerate(pool):
        in_pool[index] = scores[np.uint64(node)]
        highest = max(highest, in_pool[index])
    return in_pool - highest


@kernel
def _normalise(odds: Floats) -> Distribution:
    """Scale `odds` to sum to one, in double precision."""
    summed = 0.0
    for i in range(len(odds)):
        summed += odds[i]
    return odds.astype(np.float64) * (1 / summed)


@kernel
def _backward(
    base: Matrix,
    weights: Matrix,
    propagation: SlicedMatrix,
    row_sums: Floats,
    state: PolicyState,
    dlogits: Distribution,
    gradient: Matrix,
    base_gradient: Matrix,
    dynamic_gradient: Floats,
    static_gradient: Floats,
) -> None:
    """Add one state's gradient to the four `*gradient` arrays, recomputing the forward pass."""
    entropy, labelled, history, pool, dynamic = state
    score_errors = np.zeros(len(base), np.float32)
    for index, node in enumerate(pool):
        error = dlogits[index]
        score_errors[node] = error if abs(error) > 1e-20 else 0  # no denormals: they are slow
    static_gradient += score_errors
    for column in range(len(dynamic)):
        dot = np.float32(0)
        for node in range(len(base)):
            dot += score_errors[node] * dynamic[column, node]
        dynamic_gradient[column] += dot
    errors = matvec(propagation, score_errors)  # Â is symmetric

    shared, rows = _history_input(weights, history), len(weights)
    for lane in range(0, base.shape[1], LANES):
        by_entropy, by_labelled, by_head, by_shared = zeros(), zeros(), zeros(), zeros()
        for node in range(len(base)):
            hidden = load(base, node, lane) + row_sums[node] * load(shared, 0, lane)
            hidden += entropy[node] * load(weights, rows + _ENTROPY, lane)
            hidden += labelled[node] * load(weights, rows + _LABELLED, lane)
            slope = where_positive(hidden, errors[node] * load(weights, rows + _HEAD, lane))
            store(base_gradient, node, lane, load(base_gradient, node, lane) + slope)
            by_head += errors[node] * where_positive(hidden, hidden)
            by_entropy += entropy[node] * slope
            by_labelled += labelled[node] * slope
            by_shared += row_sums[node] * slope
        for row, lanes in ((_ENTROPY, by_entropy), (_LABELLED, by_labelled), (_HEAD, by_head)):
            store(gradient, rows + row, lane, load(gradient, rows + row, lane) + lanes)
        for i, value in enumerate(history):
            row = len(history) + 2 + i
            store(gradient, row, lane, load(gradient, row, lane) + value * by_shared)
