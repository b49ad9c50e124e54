"""Builds a nearest-neighbour graph on the handwritten digits that scikit-learn bundles."""

import numpy as np
from pydantic import PositiveInt
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from graph_al.data.dataset import Dataset, DatasetReader, LabelledGraph
from graph_al.data.graph import Graph
from graph_al.utils.settings import settings


@settings
class Digits(DatasetReader):
    """Links each image to its `neighbours` nearest images, by Euclidean distance between pixels."""

    neighbours: PositiveInt

    def load(self) -> Dataset:
        """Build the graph, with the pixels as features."""
        pixels, labels = load_digits(return_X_y=True)
        # Integer pixels tie often; a stable sort gives the same graph on every machine.
        ranked = np.argsort(cdist(pixels, pixels, "sqeuclidean"), axis=1, kind="stable")
        nearest = ranked[:, 1 : self.neighbours + 1]
        nodes = np.repeat(np.arange(len(pixels)), nearest.shape[1])
        graph = Graph(np.column_stack([nodes, nearest.ravel()]), len(pixels), pixels)
        return Dataset("digits", [LabelledGraph.of("digits", graph, labels)])
