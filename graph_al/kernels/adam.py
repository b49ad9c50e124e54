"""Adam as torch defines it, with weight decay added to the gradient."""

from typing import Any, NamedTuple

import numpy as np

from graph_al.kernels.compiler import inlined, kernel
from graph_al.kernels.lanes import LANES, load, pad, padded, store, zeros
from graph_al.kernels.lanewise import maximum, root, where_beyond
from graph_al.kernels.linear import Matrix

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
# Decay drives unused weights towards denormal numbers, on which processors are very slow.
_NEGLIGIBLE = np.float32(1e-12)


class Parameter(NamedTuple):
    """A padded matrix of weights, its gradient, and Adam's two moments."""

    value: Matrix
    gradient: Matrix
    mean: Matrix
    square: Matrix

    @classmethod
    def of(cls, value: Matrix) -> "Parameter":
        return cls(pad(value), *(padded(*value.shape) for _ in range(3)))

    def copy(self) -> "Parameter":
        return Parameter(*map(pad, self))


class Pace(NamedTuple):
    """The settings of one step, with both moments' corrections folded in."""

    rate: np.float32
    epsilon: np.float32
    decay: np.float32


@kernel
def pace_at(step: int, learning_rate: float, weight_decay: float) -> Pace:
    """For step number `step`, counted from 1."""
    correction = np.sqrt(1 - _BETA2**step)
    rate = learning_rate * correction / (1 - _BETA1**step)
    return Pace(np.float32(rate), np.float32(_EPSILON * correction), np.float32(weight_decay))


@kernel
def adam_step(parameter: Parameter, step: int, learning_rate: float, weight_decay: float) -> None:
    """Take step number `step`, counted from 1, and zero the gradient."""
    pace = pace_at(step, learning_rate, weight_decay)
    for row in range(len(parameter.value)):
        for lane in range(0, parameter.value.shape[1], LANES):
            step_block(parameter, row, lane, load(parameter.gradient, row, lane), pace)


@inlined
def step_block(parameter: Parameter, row: int, lane: int, gradient: Any, pace: Pace) -> Any:
    """Move one block against this gradient, zero its own, and return its new value."""
    value = load(parameter.value, row, lane)
    mean, square = load(parameter.mean, row, lane), load(parameter.square, row, lane)
    slope = where_beyond(gradient + pace.decay * value, _NEGLIGIBLE)
    mean = where_beyond(mean + (1 - _BETA1) * (slope - mean), _NEGLIGIBLE * _NEGLIGIBLE)
    square = maximum(square + (1 - _BETA2) * (slope * slope - square), _NEGLIGIBLE * _NEGLIGIBLE)
    value = value - pace.rate * (mean / (root(square) + pace.epsilon))
    store(parameter.value, row, lane, value)
    store(parameter.gradient, row, lane, zeros())
    store(parameter.mean, row, lane, mean)
    store(parameter.square, row, lane, square)
    return value
