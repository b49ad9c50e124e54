"""The npz layouts: sparse (Shchur et al. 2018), edge list (Platonov et al. 2023) and PyG's."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveInt

from graph_al.data.dataset import Dataset, DatasetReader, LabelledGraph, OwnSplit
from graph_al.data.graph import Graph, Nodes
from graph_al.data.readers.published import Published, opened_own
from graph_al.presets import conf_default
from graph_al.utils.errors import UserError
from graph_al.utils.settings import settings

_LAYOUT = "an .npz file with the keys adj_* and labels, edges and node_labels, or edge_index and y"
_FEATURE_KEYS = ("attr_matrix", "node_features", "x", "features", "feat", "node_feat")
_LABEL_KEYS = ("labels", "node_labels", "y", "label")
_PARTS = ("train", "val|valid|validation", "test")


@settings
class Npz(DatasetReader):
    """A user's own file. Its masks are honoured if it has one split, or `split` chooses one."""

    path: Path | None
    split: NonNegativeInt | None = conf_default("dataset", "npz", "split")
    multilabel: bool | None = conf_default("dataset", "npz", "multilabel")

    def load(self) -> Dataset:
        if self.path is None:
            raise UserError(f"dataset=npz needs dataset.path=FILE, {_LAYOUT}.")
        with opened_own(self.path, _LAYOUT) as path:
            graph, labels = read_npz(path)
            data = LabelledGraph.of(path.stem, graph, self._classes(labels))
            if self.multilabel and not data.task.multilabel:
                raise UserError("dataset.multilabel=true needs a matrix of labels.")
            split = _read_split(path, len(graph), self.split)
            return Dataset(path.stem, [data.with_split(split) if split else data])

    def _classes(self, labels: NDArray[Any]) -> NDArray[Any]:
        """One-hot rows are classes, and a row of zeros among them is a node without one."""
        if self.multilabel or labels.ndim != 2 or labels.shape[1] < 2:
            return labels
        if np.isin(labels, (0, 1)).all() and labels.sum(axis=1).max() == 1:
            return np.where(labels.any(axis=1), labels.argmax(axis=1), -1)
        if self.multilabel is False:
            raise UserError("dataset.multilabel=false needs at most one 1 in each row of labels.")
        return labels


@settings
class PublishedNpz(Published):
    """A benchmark file. With `min_class_size`, it is trimmed as Shchur et al. trim Cora-Full."""

    file: str
    binary_features: bool
    min_class_size: PositiveInt | None
    folder: str | None = None  # of the data root, if it is not called as the dataset is

    @property
    def home(self) -> str:
        return self.folder or self.name

    def load(self) -> Dataset:
        with self.opened(self.file) as path:
            graph, labels = read_npz(path, self.binary_features)
            if self.min_class_size:
                kept = _common_core(graph, labels, self.min_class_size)
                graph, labels = graph.subgraph(kept), labels[kept]
            return Dataset(self.name, [LabelledGraph.of(self.name, graph, labels)])


def read_npz(path: Path, binary_features: bool = False) -> tuple[Graph, NDArray[Any]]:
    """Reads only the keys that it needs: published files hold pickled ones too."""
    with _opened(path) as archive:
        features = _matrix(archive, "attr")
        if features is None:
            features = _first(archive, _FEATURE_KEYS)
        indicators = _matrix(archive, "labels")
        labels = _first(archive, _LABEL_KEYS) if indicators is None else indicators.toarray()
        if "adj_indptr" in archive:
            adjacency = _matrix(archive, "adj")
            edges, size = np.column_stack(adjacency.nonzero()), adjacency.shape[0]
        elif labels is not None and ("edges" in archive or "edge_index" in archive):
            edges = archive["edges"] if "edges" in archive else archive["edge_index"].T
            size = len(labels)
        else:
            labels = None
        if labels is None:
            raise ValueError(f"its keys are {', '.join(archive)}")
    if binary_features and features is not None:
        features = features > 0
    return Graph(edges, size, features), labels


def _read_split(path: Path, size: int, chosen: int | None) -> OwnSplit | None:
    """Masks may be (N,), or hold several splits along either axis; `idx_train` lists nodes."""
    masks = []
    with _opened(path) as archive:
        for words in _PARTS:
            pattern = f"({words})_(masks?|idx|index)|idx_({words})"
            key = next((key for key in archive if re.fullmatch(pattern, key)), None)
            mask = np.zeros(size, bool)
            if key and "mask" in key:
                mask = archive[key].astype(bool)
            elif key:
                mask[archive[key]] = True
            if size not in mask.shape or mask.ndim > 2:
                raise ValueError(f"{key} has the shape {mask.shape}, for {size} nodes")
            masks.append(np.atleast_2d(mask if mask.shape[-1] == size else mask.T))
    count = max(map(len, masks)) if any(mask.any() for mask in masks) else 0
    if chosen is not None and chosen >= count:
        raise UserError(f"{path} has {count} splits, and dataset.split counts from 0.")
    if chosen is None and count != 1:
        return None
    return OwnSplit(*(mask[min(chosen or 0, len(mask) - 1)] for mask in masks))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        yield archive


def _first(archive: Any, keys: Sequence[str]) -> Any:
    return next((archive[key] for key in keys if key in archive), None)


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
