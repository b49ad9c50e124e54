"""The policy network of DAG's Eq. 1, with its gradient.

    π = softmax over the pool of  Â ReLU(Â X W) v

The second layer has no activation, so its matrix and Eq. 1's w are folded into one vector v, and
the second propagation is one column wide. All weights are one matrix with a column per hidden unit:
rows for the static features, for the history, for the entropy and the labelled flag, and last v.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats
from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import LANES, load, pad, padded, store, total, where_positive, zeros
from graph_al.kernels.linear import Matrix, Sparse, add_scaled, multiply
from graph_al.policy.state import State, StateBuilder

Distribution = NDArray[np.float64]  # along a state's pool
_ENTROPY, _LABELLED, _HEAD = -3, -2, -1
_HEAD_GAIN = 5


def initial_weights(width: int, hidden: int, rng: np.random.Generator) -> Matrix:
    """Glorot weights for `width` structural features, but for a large and positive v.

    Every node then passes a positive value to its neighbours, so the untrained policy leans to the
    centres of stars. From a uniform start it would almost never try a large graph's few hubs.
    """
    inputs = 2 * width + 4
    weights = rng.uniform(-1, 1, (inputs + 1, hidden)) * np.sqrt(6 / (inputs + hidden))
    weights[_HEAD] = _HEAD_GAIN * np.abs(weights[_HEAD])
    return weights.astype(np.float32)


def structure_width(weights: Matrix) -> int:
    return (len(weights) - 5) // 2


class Network:
    """Fixed weights on one graph. The static features pass the first layer once, here."""

    def __init__(self, weights: Matrix, states: StateBuilder) -> None:
        self.states = states
        self._weights = pad(weights)
        self._base = padded(len(states.static), weights.shape[1])
        np.matmul(states.static, self._weights[: states.static.shape[1]], out=self._base)

    def distribution(self, state: State) -> Distribution:
        states = self.states
        return _distribution(self._base, self._weights, states.propagation, states.row_sums, state)

    def gradient(
        self,
        states: Sequence[State],
        distributions: Sequence[Distribution],
        actions: Sequence[int],
        coefficients: NDArray[np.float64],
    ) -> Matrix:
        """Σ_t coefficient_t ∇ log π(action_t | state_t); an action is a place in its pool."""
        gradient, base_gradient = padded(*self._weights.shape), padded(*self._base.shape)
        graph = self.states.propagation, self.states.row_sums
        for step in zip(states, distributions, actions, coefficients, strict=True):
            _accumulate(self._base, self._weights, *graph, *step, gradient, base_gradient)
        gradient[: self.states.static.shape[1]] = self.states.static.T @ base_gradient
        return gradient


@kernel
def _shared_input(weights: Matrix, history: Floats) -> Matrix:
    """What the history, the same at every node, adds to the first layer."""
    shared = np.zeros((1, weights.shape[1]), np.float32)
    for i, value in enumerate(history):
        add_scaled(shared, 0, value, weights, len(history) + 2 + i)
    return shared


@kernel
def _distribution(
    base: Matrix, weights: Matrix, propagation: Sparse, row_sums: Floats, state: State
) -> Distribution:
    entropy, labelled, history, pool = state
    shared, rows = _shared_input(weights, history), len(weights)
    values = np.empty(len(base), np.float32)
    for node in range(len(base)):
        output = zeros()
        for lane in range(0, base.shape[1], LANES):
            hidden = load(base, node, lane) + row_sums[node] * load(shared, 0, lane)
            hidden += entropy[node] * load(weights, rows + _ENTROPY, lane)
            hidden += labelled[node] * load(weights, rows + _LABELLED, lane)
            output += where_positive(hidden, hidden) * load(weights, rows + _HEAD, lane)
        values[node] = total(output)
    scores = multiply(propagation, values)[pool]
    odds = np.exp(scores - scores.max()).astype(np.float64)
    return odds / odds.sum()


@kernel
def _accumulate(
    base: Matrix,
    weights: Matrix,
    propagation: Sparse,
    row_sums: Floats,
    state: State,
    distribution: Distribution,
    action: int,
    coefficient: float,
    gradient: Matrix,
    base_gradient: Matrix,
) -> None:
    entropy, labelled, history, pool = state
    score_errors = np.zeros(len(base), np.float32)
    for place, node in enumerate(pool):
        error = coefficient * ((place == action) - distribution[place])
        score_errors[node] = error if abs(error) > 1e-20 else 0  # no denormals: they are slow
    errors = multiply(propagation, score_errors)  # Â is symmetric

    shared, rows = _shared_input(weights, history), len(weights)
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
        for row, block in ((_ENTROPY, by_entropy), (_LABELLED, by_labelled), (_HEAD, by_head)):
            store(gradient, rows + row, lane, load(gradient, rows + row, lane) + block)
        for i, value in enumerate(history):
            row = len(history) + 2 + i
            store(gradient, row, lane, load(gradient, row, lane) + value * by_shared)
