"""Estimates the disk space that a graph and its channels need, and checks it before writing."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import scipy.sparse as sp

from graph_al.features.channels import CHANNEL_WIDTHS
from graph_al.features.reduction import MAX_WIDTH
from graph_al.utils.errors import UserError

if TYPE_CHECKING:  # a command that only reads the channels need not import the file readers
    from graph_al.ingest.graph_builder import IngestedGraph
    from graph_al.ingest.input_size import InputSize

_INDEX_BYTES_PER_NODE = 32  # beside its id, which the node index holds twice
_PER_RELATION_COLUMNS, _MIN_FEATURE_COLUMNS = 48, 128


def check_disk_space(folder: Path, needed: int) -> None:
    """Raise a `UserError` if the disk of an existing folder has fewer than `needed` bytes free."""
    if needed > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"The project needs at least {_format_bytes(needed)} of disk, and {folder} has "
            f"{_format_bytes(free)} free. Make room and try again, or put it on another disk."
        )


def estimate_bytes(extent: "InputSize") -> int:
    """Estimate the bytes for a graph and its channels from its files' headers, before reading."""
    return _graph_bytes(extent.nodes, extent.edges, extent.features, extent.values)


def measure_bytes(read: "IngestedGraph") -> int:
    """Compute the bytes for a graph that has been read, its edge weights, ids and channels."""
    graph = read.graph
    values = sum(block.values.size * (1 + sp.issparse(block.values)) for block in graph.blocks)
    weights = sum(
        4 * len(r) * ((r.weights is not None) + len(r.attributes)) for r in graph.relations
    )
    size = _graph_bytes(len(graph), sum(map(len, graph.relations)), read.report.features, values)
    return size + weights + 2 * int(read.nodes.id.str.len().sum())


def channel_bytes(num_nodes: int, num_edges: int, num_features: int, width_factor: int = 1) -> int:
    """Estimate the bytes for the channels of a graph with one relation, and scratch files."""
    columns = (sum(CHANNEL_WIDTHS.values()) + _PER_RELATION_COLUMNS) * width_factor
    feature_columns = min(max(num_features, _MIN_FEATURE_COLUMNS), MAX_WIDTH)
    return 4 * (columns + feature_columns + 16) * num_nodes + 20 * num_edges


def _graph_bytes(num_nodes: int, num_edges: int, num_features: int, num_values: int) -> int:
    """Add up the node index, the edges, the stored feature values and the channels."""
    arrays = _INDEX_BYTES_PER_NODE * num_nodes + 8 * num_edges + 4 * num_values
    return arrays + channel_bytes(num_nodes, num_edges, num_features)


def _format_bytes(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
