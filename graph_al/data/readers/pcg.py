"""Reads the multi-label protein graph of Zhao, Dong, Hanjalic and Khosla (2023)."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.graph import Graph
from graph_al.data.readers.published import PublishedDataset
from graph_al.utils.settings import settings


@settings
class PCG(PublishedDataset):
    """Reads the PCG graph from three CSV files without headers."""

    def load(self) -> Dataset:
        """Read the edges, features and labels."""
        edges = self._read_matrix("edges_undir.csv", np.int64)
        features = self._read_matrix("features.csv", np.float32)
        labels = self._read_matrix("labels.csv", np.int64)
        with self.wrap_assembly_errors():
            graph = Graph(edges, len(labels), features)
            return Dataset(self.name, [LabelledGraph.of(self.name, graph, labels)])

    def _read_matrix(self, file: str, dtype: DTypeLike) -> NDArray[Any]:
        with self.open_file(file) as path:
            return np.loadtxt(path, dtype=dtype, delimiter=",", ndmin=2)
