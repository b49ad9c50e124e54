"""Adam as torch defines it, with weight decay added to the gradient."""

from typing import NamedTuple

import numpy as np

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import pad, padded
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


@kernel
def adam_step(parameter: Parameter, step: int, learning_rate: float, weight_decay: float) -> None:
    """Take step number `step`, counted from 1, and zero the gradient."""
    value, gradient = parameter.value.ravel(), parameter.gradient.ravel()
    mean, square = parameter.mean.ravel(), parameter.square.ravel()
    root = np.sqrt(1 - _BETA2**step)
    rate = np.float32(learning_rate * root / (1 - _BETA1**step))
    epsilon, decay, zero = np.float32(_EPSILON * root), np.float32(weight_decay), np.float32(0)
    for i in range(len(value)):
        slope = gradient[i] + decay * value[i]
        slope = slope if abs(slope) > _NEGLIGIBLE else zero
        first = mean[i] + np.float32(1 - _BETA1) * (slope - mean[i])
        first = first if abs(first) > _NEGLIGIBLE * _NEGLIGIBLE else zero
        second = square[i] + np.float32(1 - _BETA2) * (slope * slope - square[i])
        second = max(second, _NEGLIGIBLE * _NEGLIGIBLE)
        value[i] -= rate * first / (np.sqrt(second) + epsilon)
        gradient[i], mean[i], square[i] = zero, first, second
