"""Bringing the parts of a policy's state to about unit scale on their graph."""

import numpy as np

from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.kernels.compiler import kernel

_DEGREE_CAP = 20
_FLAT = 1e-7


def capped_degrees(graph: Graph) -> Floats:
    return np.minimum(graph.degrees / _DEGREE_CAP, 1).astype(np.float32)


def unit_rows(matrix: Floats) -> Floats:
    """Scaled as a whole, so that its rows have a mean squared length of one."""
    length = np.sqrt(np.square(matrix, dtype=np.float64).sum(axis=1).mean())
    return (matrix / (length + _FLAT)).astype(np.float32)


@kernel
def standardised(values: Floats) -> Floats:
    """Mean 0 and deviation 1 over the nodes; all zeros if they hardly differ."""
    mean = square = 0.0
    for i in range(len(values)):
        mean += values[i]
    mean /= len(values)
    for i in range(len(values)):
        square += (values[i] - mean) ** 2
    return (values - np.float32(mean)) * np.float32(1 / (np.sqrt(square / len(values)) + _FLAT))
