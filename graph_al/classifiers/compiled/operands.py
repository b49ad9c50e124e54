"""Builds the matrices and scratch space that all compiled GCNs on one graph share."""

import numpy as np
import scipy.sparse as sp

from graph_al.classifiers.compiled.inference import WholeGraph
from graph_al.classifiers.compiled.training import Activations, Operators
from graph_al.data.graph import Graph
from graph_al.data.graph_cache import cached_per_graph
from graph_al.features.network_inputs import Norm, prepare_inputs
from graph_al.kernels.dense import GrowableMatrix, add_sparse_product
from graph_al.kernels.int16_dot import HAS_INT16_DOT
from graph_al.kernels.linalg import CSRMatrix, Indices, Matrix
from graph_al.kernels.simd import BFLOAT16, LINE_FLOATS, padded_zeros
from graph_al.kernels.sliced import slice_rows

_SPARSE_COST = 1.5  # the cost of an entry of a sliced matrix, relative to a dense entry
_MAX_MEAN_SHARE = 0.9  # the most of the features' mean square that their mean may account for
NO_ROWS = np.empty(0, np.uint32)


@cached_per_graph
def build_operators(graph: Graph, norm: Norm, centre: bool) -> Operators:
    """Build the GCN's sparse operators, which centre the features X implicitly.

    Subtracting the mean μ would make X dense. The rank-one correction is instead written as one
    extra node and one extra feature: Â(X − 1μᵀ)W = [Â, −Â1] diag(X, 1) [W; μᵀW].
    """
    inputs, propagation = prepare_inputs(graph, norm, centre), graph.propagation
    features = sp.block_diag([inputs.rows, np.ones((1, 1), np.float32)], format="csr")
    first = sp.hstack([propagation, sp.csr_array(-propagation.sum(axis=1)[:, None])], format="csr")
    return Operators(
        CSRMatrix.of(features), CSRMatrix.of(first), CSRMatrix.of(propagation), inputs.centre
    )


@cached_per_graph
def tolerates_rounding(graph: Graph, norm: Norm, centre: bool) -> bool:
    """Return whether products with the graph's features can safely be rounded to 16 bits.

    They cannot if the features' mean is far from zero, where their differences would be lost.
    """
    rows = prepare_inputs(graph, norm, centre).rows
    offset = np.square(rows.mean(axis=0), dtype=float).sum()
    return bool(offset <= _MAX_MEAN_SHARE * np.square(rows.data, dtype=float).sum() / len(graph))


def propagate_rows(operators: Operators, rows: Indices) -> Matrix:
    """Compute the given rows of Â(X − 1μᵀ), as a dense matrix."""
    out = np.zeros((len(rows), len(operators.centre) + 1), np.float32)
    add_sparse_product(operators.first, rows, operators.features, out)
    centring = out[:, -1:] * operators.centre
    return np.add(centring, out[:, :-1], out=centring)


@cached_per_graph
def build_whole_graph(graph: Graph, norm: Norm, centre: bool, rounded: bool) -> WholeGraph:
    """Lay out the operators for predicting every node, densely or sliced, whichever is cheaper."""
    features, first, second, _ = operators = build_operators(graph, norm, centre)
    with_centre = np.arange(len(graph) + 1, dtype=np.uint32)
    nodes, width = with_centre[:-1], graph.features.shape[1]
    dense = len(nodes) * width <= _SPARSE_COST * (len(features.values) + len(first.values))
    floats = propagate_rows(operators, nodes if dense else NO_ROWS)
    propagated = GrowableMatrix.of(floats, rounded and HAS_INT16_DOT)
    two_hops, one_hop = (NO_ROWS, NO_ROWS) if dense else (with_centre, nodes)
    inputs = slice_rows(features, two_hops)
    if width < 2**16:  # prediction is memory-bound, and these indices are a fifth of what it reads
        inputs = inputs._replace(columns=inputs.columns.astype(np.uint16))
    return WholeGraph(
        nodes, inputs, slice_rows(first, one_hop), slice_rows(second, nodes), propagated
    )


@cached_per_graph
def allocate_scratch(
    graph: Graph, hidden: int, num_classes: int, rounded: bool, _thread: int
) -> tuple[Activations, Matrix]:
    """Allocate scratch space for the activations and for each node's class scores.

    The models of one thread share it, since fresh pages would cost more than a prediction.
    `_thread` serves only as a cache key.
    """
    dtypes = [storage_dtype(rounded)] * 2 + [np.float32] * 2
    work = Activations._make(padded_zeros(len(graph) + 1, hidden, dtype=dtype) for dtype in dtypes)
    return work, padded_zeros(len(graph), num_classes, LINE_FLOATS)


def storage_dtype(rounded: bool) -> type:
    """Return the dtype of the matrices that may be stored in 16 bits: bfloat16 if `rounded`."""
    return BFLOAT16 if rounded else np.float32
