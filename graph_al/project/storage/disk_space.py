"""Whether the disk has room for a graph, asked before anything is written."""

import shutil
from pathlib import Path

import scipy.sparse as sp

from graph_al.ingest.assemble import Reading
from graph_al.ingest.survey import Extent
from graph_al.project.storage.channels import disk_needed
from graph_al.utils.errors import UserError

_NODE_BYTES = 32  # in the index, beside the id, which stands there twice


def check_disk_space(folder: Path, extent: Extent, further: int = 0) -> None:
    """For the graph, its channels and so many `further` bytes, in a folder that exists."""
    graph = _NODE_BYTES * extent.nodes + 8 * extent.edges + 4 * extent.values + further
    needed = graph + disk_needed(extent.nodes, extent.edges, extent.features)
    if needed > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"This graph needs at least {_size(needed)} of disk, and {folder} has {_size(free)} "
            "free. Make room, or put the project on another disk."
        )


def check_room_for(folder: Path, read: Reading) -> None:
    """Once it is read, all of its size is known."""
    blocks, relations = read.graph.blocks, read.graph.relations
    values = sum(own.values.size * (1 + sp.issparse(own.values)) for own in blocks)
    weights = sum(own.weights.nbytes for own in relations if own.weights is not None)
    extent = Extent(len(read.graph), sum(map(len, relations)), read.report.features, values)
    check_disk_space(folder, extent, weights + 2 * int(read.nodes.id.str.len().sum()))


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
