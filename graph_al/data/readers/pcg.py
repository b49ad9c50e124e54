"""A multi-label protein graph (Zhao, Dong, Hanjalic and Khosla 2023): three bare CSV matrices."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.graph import Graph
from graph_al.data.readers.published import Published
from graph_al.utils.settings import settings


@settings
class PCG(Published):
    def load(self) -> Dataset:
        edges = self._matrix("edges_undir.csv", np.int64)
        features = self._matrix("features.csv", np.float32)
        labels = self._matrix("labels.csv", np.int64)
        with self.assembling():
            graph = Graph(edges, len(labels), features)
            return Dataset(self.name, [LabelledGraph.of(self.name, graph, labels)])

    def _matrix(self, file: str, dtype: DTypeLike) -> NDArray[Any]:
        with self.opened(file) as path:
            return np.loadtxt(path, dtype=dtype, delimiter=",", ndmin=2)
