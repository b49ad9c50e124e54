"""Air traffic graphs without features (Ribeiro, Saverese and Figueiredo 2017)."""

from typing import Literal

import numpy as np
import pandas as pd

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.graph import Graph
from graph_al.data.readers.published import Published
from graph_al.utils.settings import settings


@settings
class Airports(Published):
    region: Literal["brazil", "europe", "usa"]

    def load(self) -> Dataset:
        with self.opened(f"labels-{self.region}-airports.txt") as path:
            labels = pd.read_csv(path, sep=r"\s+", index_col="node")["label"].sort_index()
        with self.opened(f"{self.region}-airports.edgelist") as path:
            ends = np.loadtxt(path, dtype=np.int64, ndmin=2)
        with self.assembling():
            position = pd.Series(np.arange(len(labels)), labels.index)
            edges = position.loc[ends.ravel()].to_numpy().reshape(ends.shape)
            graph = Graph(edges, len(labels), node_ids=labels.index)
            return Dataset(self.name, [LabelledGraph.of(self.region, graph, labels)])
