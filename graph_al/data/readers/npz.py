"""The two npz layouts: sparse (Shchur et al. 2018) and edge list (Platonov et al. 2023)."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from pydantic import PositiveInt

from graph_al.data.dataset import Dataset, DatasetReader, LabelledGraph
from graph_al.data.graph import Graph, Nodes
from graph_al.data.readers.published import Published, opened_own
from graph_al.errors import UserError
from graph_al.settings import settings

_LAYOUT = "an .npz file with the keys adj_* and labels, or edges and node_labels"


@settings
class Npz(DatasetReader):
    """A user's own file."""

    path: Path | None

    def load(self) -> Dataset:
        if self.path is None:
            raise UserError(f"dataset=npz needs dataset.path=FILE, {_LAYOUT}.")
        with opened_own(self.path, _LAYOUT) as path:
            return Dataset(path.stem, [LabelledGraph.of(path.stem, *read_npz(path))])


@settings
class PublishedNpz(Published):
    """A benchmark file. With `min_class_size`, it is trimmed as Shchur et al. trim Cora-Full."""

    file: str
    binary_features: bool
    min_class_size: PositiveInt | None

    def load(self) -> Dataset:
        with self.opened(self.file) as path:
            graph, labels = read_npz(path, self.binary_features)
            if self.min_class_size:
                kept = _common_core(graph, labels, self.min_class_size)
                graph, labels = graph.subgraph(kept), labels[kept]
            return Dataset(self.name, [LabelledGraph.of(self.name, graph, labels)])


def read_npz(path: Path, binary_features: bool = False) -> tuple[Graph, NDArray[Any]]:
    """Reads only the keys that it needs: published files hold pickled ones too."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        if "adj_indptr" in archive:
            adjacency = _matrix(archive, "adj")
            edges, size = np.column_stack(adjacency.nonzero()), adjacency.shape[0]
            features = _matrix(archive, "attr")
            if features is None:
                features = archive.get("attr_matrix")
            indicators = _matrix(archive, "labels")
            labels = archive["labels"] if indicators is None else indicators.toarray()
        elif "edges" in archive:
            edges, labels = archive["edges"], archive["node_labels"]
            features, size = archive.get("node_features"), len(labels)
        else:
            raise ValueError(f"its keys are {', '.join(archive)}")
    if binary_features and features is not None:
        features = features > 0
    return Graph(edges, size, features), labels


def checked_csr(data: Any, indices: Any, indptr: Any, shape: Any) -> sp.csr_array:
    """By default scipy trusts the indices, and a stray one would crash the process later."""
    matrix = sp.csr_array((data, indices, indptr), shape=tuple(shape))
    matrix.check_format(full_check=True)
    return matrix


def _matrix(archive: Any, prefix: str) -> Any:
    if f"{prefix}_indptr" not in archive:
        return None
    parts = ("data", "indices", "indptr", "shape")
    return checked_csr(*(archive[f"{prefix}_{part}"] for part in parts))


def _common_core(graph: Graph, labels: NDArray[Any], min_class_size: int) -> Nodes:
    """The largest component, less its rare classes, and the largest component of that."""

    def largest_component(nodes: Nodes) -> Nodes:
        _, component = sp.csgraph.connected_components(graph.adjacency[nodes][:, nodes])
        return nodes[component == np.bincount(component).argmax()]

    nodes = largest_component(np.arange(len(graph)))
    _, classes, sizes = np.unique(labels[nodes], return_inverse=True, return_counts=True)
    return largest_component(nodes[sizes[classes] >= min_class_size])
