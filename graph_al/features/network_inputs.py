"""The features as a classifier gets them."""

from typing import Literal, NamedTuple

import numpy as np
import scipy.sparse as sp

from graph_al.data.graph import Graph
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats

Norm = Literal["l1", "l2", "none"]


class Inputs(NamedTuple):
    """`rows - centre`, kept apart so that the rows stay sparse."""

    rows: sp.csr_array
    centre: Floats


@cached_per_graph
def prepare_inputs(graph: Graph, norm: Norm, centre: bool) -> Inputs:
    """Scale each node's features to unit length, and centre each column."""
    rows = graph.features
    if norm != "none":
        # Lengths are taken in float64: squares of large features overflow float32.
        lengths = sp.linalg.norm(rows.astype(np.float64), {"l1": 1, "l2": 2}[norm], axis=1)
        scaled = rows.data / np.repeat(lengths, np.diff(rows.indptr))
        rows = sp.csr_array((scaled.astype(np.float32), rows.indices, rows.indptr), rows.shape)
    mean = np.bincount(rows.indices, rows.data, rows.shape[1]) / len(graph)
    return Inputs(rows, (mean * centre).astype(np.float32))
