"""Bring the features of a policy's state to about unit scale on their graph."""

import numpy as np

from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.kernels.compiler import kernel

_DEGREE_CAP = 20
_EPSILON = 1e-7


def capped_degrees(graph: Graph) -> Floats:
    """Return min(degree / 20, 1) for each node."""
    return np.minimum(graph.degrees / _DEGREE_CAP, 1).astype(np.float32)


def scale_to_unit_rms(matrix: Floats) -> Floats:
    """Scale the whole matrix by one factor, so that its rows have unit mean squared length."""
    length = np.sqrt(np.square(matrix, dtype=np.float64).sum(axis=1).mean())
    return (matrix / (length + _EPSILON)).astype(np.float32)


@kernel
def standardise(values: Floats) -> Floats:
    """Shift and scale to mean 0 and standard deviation 1. Constant values become zeros."""
    mean = square = 0.0
    for i in range(len(values)):
        mean += values[i]
    mean /= len(values)
    for i in range(len(values)):
        square += (values[i] - mean) ** 2
    return (values - np.float32(mean)) * np.float32(1 / (np.sqrt(square / len(values)) + _EPSILON))
