"""What the policy's direct term reads: each node's own state, which no propagation has blurred.

Eq. 1 ends in a product with Â, so a node's score is a sum over its neighbourhood, and the network
cannot tell a node from those beside it. The direct term adds a linear function of these columns.
"""

import numpy as np

from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.kernels.compiler import kernel
from graph_al.kernels.linear import Matrix
from graph_al.kernels.sliced import Sliced, multiply
from graph_al.policy.scaling import capped_degrees, standardised, unit_rows

CHANGING, _DEGREES = 5, 3  # the numbers of columns; the attributes follow them
_HUB_LEAN = 3


def direct_width(attribute_columns: int) -> int:
    return CHANGING + _DEGREES + 2 * attribute_columns


def initial_direct(attribute_columns: int) -> Floats:
    """Odds that grow with the degree: a uniform start would almost never try a graph's few hubs."""
    weights = np.zeros(direct_width(attribute_columns), np.float32)
    weights[CHANGING] = _HUB_LEAN
    return weights


def fixed_columns(graph: Graph, attribute_columns: int, degrees: bool) -> Matrix:
    """Three measures of a node's degree, then its attributes and those of its neighbours.

    On a graph with another number of attributes, their columns are zero.
    """
    columns = np.zeros((len(graph), direct_width(attribute_columns) - CHANGING), np.float32)
    if degrees:
        row_sums = graph.propagation.sum(axis=1)  # large at the centre of a star
        for i, own in enumerate([np.log1p(graph.degrees), capped_degrees(graph), np.log(row_sums)]):
            columns[:, i] = standardised(own.astype(np.float32))
    if graph.features.shape[1] == attribute_columns:
        own = graph.features.toarray()
        own -= own.mean(axis=0)
        near = graph.propagation @ own
        columns[:, _DEGREES:] = np.hstack([unit_rows(own), unit_rows(near - near.mean(axis=0))])
    return columns


@kernel
def changing_columns(
    propagation: Sliced,
    entropy: Floats,
    near_entropy: Floats,
    near_labels: Floats,
    log_degree: Floats,
    spent: float,
) -> Matrix:
    """(CHANGING, N). The last column lets the taste for hubs change as the budget is `spent`."""
    columns = np.empty((CHANGING, len(entropy)), np.float32)
    parts = (
        entropy,
        standardised(near_entropy),
        near_labels,
        standardised(multiply(propagation, near_labels)),
        np.float32(spent - 0.5) * log_degree,
    )
    for row, part in enumerate(parts):
        for node in range(len(part)):
            columns[row, node] = part[node]
    return columns
