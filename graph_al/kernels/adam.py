"""Implements Adam as torch defines it, with weight decay added to the gradient."""

from typing import Any, NamedTuple

import numpy as np

from graph_al.kernels.compiler import inline_kernel, kernel
from graph_al.kernels.linalg import Matrix
from graph_al.kernels.simd import LANES, load, pad, padded_zeros, store, zeros
from graph_al.kernels.vector_math import fast_sqrt, flush_to_zero, maximum

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
# Decay drives unused weights towards denormal numbers, on which processors are very slow.
_TINY = np.float32(1e-12)


class Parameter(NamedTuple):
    """Holds a padded weight matrix, its gradient, and Adam's first and second moments."""

    value: Matrix
    gradient: Matrix
    mean: Matrix
    square: Matrix

    @classmethod
    def of(cls, value: Matrix) -> "Parameter":
        """Build a parameter from a copy of `value`, with a zero gradient and zero moments."""
        return cls(pad(value), *(padded_zeros(*value.shape) for _ in range(3)))

    def copy(self) -> "Parameter":
        """Return a deep copy that is still aligned and padded."""
        return Parameter(*map(pad, self))


class StepRates(NamedTuple):
    """Holds the hyperparameters of one Adam step, with both bias corrections folded in."""

    rate: np.float32
    epsilon: np.float32
    decay: np.float32


@kernel
def correct_bias(step: int, learning_rate: float, weight_decay: float) -> StepRates:
    """Compute the bias-corrected hyperparameters for step number `step`, counted from 1."""
    correction = np.sqrt(1 - _BETA2**step)
    rate = learning_rate * correction / (1 - _BETA1**step)
    return StepRates(np.float32(rate), np.float32(_EPSILON * correction), np.float32(weight_decay))


@kernel
def adam_step(parameter: Parameter, step: int, learning_rate: float, weight_decay: float) -> None:
    """Update `parameter` in place by step number `step`, counted from 1, and zero its gradient."""
    rates = correct_bias(step, learning_rate, weight_decay)
    for row in range(len(parameter.value)):
        for offset in range(0, parameter.value.shape[1], LANES):
            step_vector(parameter, row, offset, load(parameter.gradient, row, offset), rates)


@inline_kernel
def step_vector(
    parameter: Parameter, row: int, offset: int, gradient: Any, rates: StepRates
) -> Any:
    """Apply Adam to the SIMD vector of weights at (`row`, `offset`), and return its new value.

    The update uses `gradient`. The parameter's stored gradient is zeroed there.
    """
    value = load(parameter.value, row, offset)
    mean, square = load(parameter.mean, row, offset), load(parameter.square, row, offset)
    grad = flush_to_zero(gradient + rates.decay * value, _TINY)
    mean = flush_to_zero(mean + (1 - _BETA1) * (grad - mean), _TINY * _TINY)
    square = maximum(square + (1 - _BETA2) * (grad * grad - square), _TINY * _TINY)
    value = value - rates.rate * (mean / (fast_sqrt(square) + rates.epsilon))
    store(parameter.value, row, offset, value)
    store(parameter.gradient, row, offset, zeros())
    store(parameter.mean, row, offset, mean)
    store(parameter.square, row, offset, square)
    return value
