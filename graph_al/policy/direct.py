"""Compute the features of the policy's direct term, a linear skip connection.

DAG's Eq. 1 ends in a product with Â, so a node's score is a sum over its neighbourhood, and the
network cannot tell a node from its neighbours. The direct term adds a linear function of per-node
features, in this order: dynamic ones, which change at every pick; measures of the degree; and the
node's attributes (its raw features).
"""

import numpy as np

from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.kernels.compiler import kernel
from graph_al.kernels.linalg import Matrix
from graph_al.kernels.sliced import SlicedMatrix, matvec
from graph_al.policy.scaling import capped_degrees, scale_to_unit_rms, standardise

NUM_DYNAMIC, _NUM_DEGREE = 5, 3  # numbers of features
_INITIAL_DEGREE_WEIGHT = 3


def direct_width(attribute_columns: int) -> int:
    """Return the number of the direct term's weights."""
    return NUM_DYNAMIC + _NUM_DEGREE + 2 * attribute_columns


def initial_direct_weights(attribute_columns: int) -> Floats:
    """Return initial weights that favour high degrees.

    A uniform start would almost never try a graph's few hubs.
    """
    weights = np.zeros(direct_width(attribute_columns), np.float32)
    weights[NUM_DYNAMIC] = _INITIAL_DEGREE_WEIGHT
    return weights


def static_features(graph: Graph, attribute_columns: int, degrees: bool) -> Matrix:
    """Return the features that never change, as an (N, 3 + 2 × attribute_columns) matrix.

    They are three measures of the degree (zero unless `degrees`), then the node's attributes and
    their propagation by Â. On a graph with another number of attributes, those columns are zero.
    """
    columns = np.zeros((len(graph), direct_width(attribute_columns) - NUM_DYNAMIC), np.float32)
    if degrees:
        row_sums = graph.propagation.sum(axis=1)  # large at the centre of a star
        measures = np.log1p(graph.degrees), capped_degrees(graph), np.log(row_sums)
        for i, measure in enumerate(measures):
            columns[:, i] = standardise(measure.astype(np.float32))
    if graph.features.shape[1] == attribute_columns:
        raw = graph.features.toarray()
        raw -= raw.mean(axis=0)
        near = graph.propagation @ raw
        near = near - near.mean(axis=0)
        columns[:, _NUM_DEGREE:] = np.hstack([scale_to_unit_rms(raw), scale_to_unit_rms(near)])
    return columns


@kernel
def dynamic_features(
    propagation: SlicedMatrix,
    entropy: Floats,
    near_entropy: Floats,
    near_labels: Floats,
    log_degree: Floats,
    spent: float,
) -> Matrix:
    """Return the (NUM_DYNAMIC, N) features that change from pick to pick.

    `near_entropy` and `near_labels` are the entropies and the labelled flags, propagated by Â. The
    last feature lets the preference for hubs change with `spent`, the share of the budget that is
    used.
    """
    columns = np.empty((NUM_DYNAMIC, len(entropy)), np.float32)
    parts = (
        entropy,
        standardise(near_entropy),
        near_labels,
        standardise(matvec(propagation, near_labels)),
        np.float32(spent - 0.5) * log_degree,
    )
    for row, part in enumerate(parts):
        for node in range(len(part)):
            columns[row, node] = part[node]
    return columns
