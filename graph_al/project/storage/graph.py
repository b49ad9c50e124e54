"""One version of a project's graph: a folder that is written once and read piece by piece."""

import zlib
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.data.disk_rows import DiskRows
from graph_al.data.graph import Graph, Nodes
from graph_al.data.relations import Relation
from graph_al.features.channels import Channels, load_channels
from graph_al.project.storage.channels import stored_channels
from graph_al.utils.errors import reading
from graph_al.utils.progress import progress_bar

_CHECKED_AT_ONCE = 2**24


def save_graph(folder: Path, graph: Graph, edges: int, **further: NDArray[Any]) -> dict[str, Any]:
    """Write the arrays, and return the description by which `StoredGraph` reads them.

    `edges` is the number of pairs of neighbours.
    """
    checksums = {}
    for name, array in (*_arrays(graph), *further.items()):
        if array is not None:
            _save(folder / f"{name}.npy", array)
            checksums[name] = _checksum(folder / f"{name}.npy")
    return {
        "nodes": len(graph),
        "edges": edges,
        "targets": len(graph.target_nodes),
        "kinds": list(graph.kinds),
        "relations": [{"name": own.name, "directed": own.directed} for own in graph.relations],
        "blocks": [
            {"name": own.name, "kind": own.kind, "width": own.width} for own in graph.blocks
        ],
        "checksums": checksums,
    }


class StoredGraph(Graph):
    """A graph whose arrays are read when first needed, and whose channels are kept on disk.

    Its nodes go by their positions. `derived_prefix` starts the names of the channels' files.
    """

    def __init__(self, folder: Path, description: dict[str, Any], derived_prefix: Path) -> None:
        self._folder, self._description, self._prefix = folder, description, derived_prefix
        self.num_nodes = description["nodes"]
        self.node_ids = range(self.num_nodes)

    @cached_property
    def relations(self) -> list[Relation]:  # type: ignore[override]
        return [
            Relation(**own, ends=self.array(f"ends-{i}"), weights=self.array(f"weights-{i}"))
            for i, own in enumerate(self._description["relations"])
        ]

    @cached_property
    def blocks(self) -> list[Block]:  # type: ignore[override]
        return [self._block(i, **own) for i, own in enumerate(self._description["blocks"])]

    @cached_property
    def kinds(self) -> dict[str, Nodes]:  # type: ignore[override]
        return {kind: self.array(f"kind-{i}") for i, kind in enumerate(self._description["kinds"])}

    @cached_property
    def targets(self) -> Nodes | None:  # type: ignore[override]
        return self.array("targets")

    def stored_channels(self, detail: int) -> Channels:
        # On a copy, so that what building needed is let go afterwards.
        copy = partial(StoredGraph, self._folder, self._description, self._prefix)
        return stored_channels(self._prefix, copy, detail)

    def array(self, name: str) -> Any:
        """Mapped from the disk, or None if the graph has no such array."""
        if name not in self._description["checksums"]:
            return None
        path = self._folder / f"{name}.npy"
        with reading(path, "Restore it from a copy, or update the project from your files."):
            if _checksum(path) != self._description["checksums"][name]:
                raise ValueError("it is damaged")
            return np.asarray(np.load(path, "r"))

    def _block(self, number: int, name: str, kind: Any, width: int) -> Block:
        values, starts = self.array(f"values-{number}"), self.array(f"starts-{number}")
        if starts is not None:
            parts = values, self.array(f"columns-{number}"), starts
            values = sp.csr_array(parts, (len(starts) - 1, width))
        return Block(name, kind, values, self.array(f"members-{number}"))

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredGraph, (self._folder, self._description, self._prefix)


load_channels.register(StoredGraph, StoredGraph.stored_channels)


def _arrays(graph: Graph) -> Iterator[tuple[str, Any]]:
    yield "targets", graph.targets
    for number, members in enumerate(graph.kinds.values()):
        yield f"kind-{number}", members
    for number, relation in enumerate(graph.relations):
        yield f"ends-{number}", relation.ends
        yield f"weights-{number}", relation.weights
    for number, block in enumerate(graph.blocks):
        yield f"members-{number}", block.nodes
        is_sparse = sp.issparse(block.values)
        yield f"values-{number}", block.values.data if is_sparse else block.values
        if is_sparse:
            yield f"columns-{number}", block.values.indices
            yield f"starts-{number}", block.values.indptr


def _save(path: Path, rows: Any) -> None:
    if not isinstance(rows, DiskRows):
        np.save(path, rows)
        return
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": rows.shape}
    with path.open("wb") as file, progress_bar("storing features", rows.shape[0], "row") as bar:
        np.lib.format.write_array_header_1_0(file, header)
        for piece in rows.pieces():
            file.write(piece.data)
            bar.update(len(piece))


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while part := file.read(_CHECKED_AT_ONCE):
            checksum = zlib.crc32(part, checksum)
    return checksum
