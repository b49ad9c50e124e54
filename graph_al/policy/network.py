"""The policy network of DAG's Eq. 1, with its gradient.

    π = softmax over the pool of  Â ReLU(Â X W) v + S u

The second layer has no activation, so its matrix and Eq. 1's w are folded into one vector v, and
the second propagation is one column wide. The layers are one matrix with a column per hidden unit:
rows for the static features, for the history, for the entropy and the labelled flag, and last v.
S u is the direct term (`graph_al.policy.direct`), which is optional and not in the paper.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats
from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import LANES, load, pad, padded, store, zeros
from graph_al.kernels.lanewise import total, where_positive
from graph_al.kernels.linear import Matrix, add_scaled
from graph_al.kernels.sliced import Sliced, multiply
from graph_al.policy.direct import CHANGING
from graph_al.policy.state import State, StateBuilder

Distribution = NDArray[np.float64]  # along a state's pool
_ENTROPY, _LABELLED, _HEAD = -3, -2, -1
_HEAD_GAIN = 5


class Weights(NamedTuple):
    """A policy's weights, or their gradient."""

    layers: Matrix
    direct: Floats  # u; empty without the direct term

    @classmethod
    def total(cls, parts: Iterable["Weights"], scale: float = 1) -> "Weights":
        layers, direct = (np.sum(part, axis=0) * scale for part in zip(*parts, strict=True))
        return cls(layers, direct)


def initial_weights(
    width: int, hidden: int, rng: np.random.Generator, lean_to_hubs: bool = True
) -> Matrix:
    """Glorot weights for `width` structural features.

    With `lean_to_hubs`, v is large and positive. Every node then passes a positive value to its
    neighbours, which favours the centres of stars. From a uniform start a policy would almost never
    try a large graph's few hubs. Otherwise v is zero, and the first picks are the direct term's.
    """
    inputs = 2 * width + 4
    weights = rng.uniform(-1, 1, (inputs + 1, hidden)) * np.sqrt(6 / (inputs + hidden))
    weights[_HEAD] = lean_to_hubs * _HEAD_GAIN * np.abs(weights[_HEAD])
    return weights.astype(np.float32)


def structure_width(weights: Matrix) -> int:
    return (len(weights) - 5) // 2


class Network:
    """Fixed weights on one graph. The static features pass the first layer once, here."""

    def __init__(self, weights: Weights, states: StateBuilder) -> None:
        self.states = states
        self._layers = pad(weights.layers)
        self._base = padded(len(states.static), weights.layers.shape[1])
        np.matmul(states.static, self._layers[: states.static.shape[1]], out=self._base)
        self._changing, fixed = np.split(weights.direct, [CHANGING])
        self._fixed_scores = states.own @ fixed

    def distribution(self, state: State) -> Distribution:
        graph = self.states.propagation, self.states.row_sums
        direct = self._fixed_scores, self._changing
        scores = _scores(self._base, self._layers, *graph, state, *direct)
        return _normalised(np.exp(scores, out=scores))  # numpy's is vectorised, and numba's is not

    def gradient(self, states: Sequence[State], slopes: Iterable[Distribution]) -> Weights:
        """The gradient of an objective, from its `slopes` in the scores of each state's pool."""
        layers, base = padded(*self._layers.shape), padded(*self._base.shape)
        changing, by_node = np.zeros_like(self._changing), np.zeros_like(self._fixed_scores)
        graph = self.states.propagation, self.states.row_sums
        for step in zip(states, slopes, strict=True):
            _accumulate(self._base, self._layers, *graph, *step, layers, base, changing, by_node)
        layers[: self.states.static.shape[1]] = self.states.static.T @ base
        return Weights(layers, np.concatenate([changing, by_node @ self.states.own]))


@kernel
def _shared_input(weights: Matrix, history: Floats) -> Matrix:
    """What the history, the same at every node, adds to the first layer."""
    shared = np.zeros((1, weights.shape[1]), np.float32)
    for i, value in enumerate(history):
        add_scaled(shared, 0, value, weights, len(history) + 2 + i)
    return shared


@kernel
def _scores(
    base: Matrix,
    weights: Matrix,
    propagation: Sliced,
    row_sums: Floats,
    state: State,
    fixed_scores: Floats,
    changing: Floats,
) -> Floats:
    """Of the pool's nodes, less the highest."""
    entropy, labelled, history, pool, own = state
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
    scores = multiply(propagation, values) + fixed_scores
    for column, weight in enumerate(changing):
        for node in range(len(scores)):
            scores[node] += weight * own[column, node]
    in_pool, highest = np.empty(len(pool), np.float32), np.float32(-np.inf)
    for place, node in enumerate(pool):
        in_pool[place] = scores[np.uint64(node)]
        highest = max(highest, in_pool[place])
    return in_pool - highest


@kernel
def _normalised(odds: Floats) -> Distribution:
    whole = 0.0
    for i in range(len(odds)):
        whole += odds[i]
    return odds.astype(np.float64) * (1 / whole)


@kernel
def _accumulate(
    base: Matrix,
    weights: Matrix,
    propagation: Sliced,
    row_sums: Floats,
    state: State,
    slopes: Distribution,
    gradient: Matrix,
    base_gradient: Matrix,
    changing_gradient: Floats,
    fixed_gradient: Floats,
) -> None:
    entropy, labelled, history, pool, own = state
    score_errors = np.zeros(len(base), np.float32)
    for place, node in enumerate(pool):
        error = slopes[place]
        score_errors[node] = error if abs(error) > 1e-20 else 0  # no denormals: they are slow
    fixed_gradient += score_errors
    for column in range(len(own)):
        along = np.float32(0)
        for node in range(len(base)):
            along += score_errors[node] * own[column, node]
        changing_gradient[column] += along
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
