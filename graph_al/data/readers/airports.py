"""Reads the featureless air traffic graphs of Ribeiro, Saverese and Figueiredo (2017)."""

from typing import Literal

import numpy as np
import pandas as pd

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.graph import Graph
from graph_al.data.readers.published import PublishedDataset
from graph_al.utils.settings import settings


@settings
class Airports(PublishedDataset):
    """Reads the air traffic graph of one region."""

    region: Literal["brazil", "europe", "usa"]

    @property
    def home(self) -> str:
        """Return the subfolder that all regions share."""
        return "airports"

    def load(self) -> Dataset:
        """Read the region's edge list and labels."""
        with self.open_file(f"labels-{self.region}-airports.txt") as path:
            labels = pd.read_csv(path, sep=r"\s+", index_col="node")["label"].sort_index()
        with self.open_file(f"{self.region}-airports.edgelist") as path:
            ends = np.loadtxt(path, dtype=np.int64, ndmin=2)
        with self.wrap_assembly_errors():
            position = pd.Series(np.arange(len(labels)), labels.index)
            edges = position.loc[ends.ravel()].to_numpy().reshape(ends.shape)
            graph = Graph(edges, len(labels), node_ids=labels.index)
            return Dataset(self.name, [LabelledGraph.of(self.region, graph, labels)])
