"""The most typical nodes: those nearest a k-means centre of the classifier's outputs."""

from typing import Literal

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.kernels.kmeans import kmeans
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings

Space = Literal["outputs", "representation"]  # of the classifier


@settings
class Density(Strategy):
    def select(self, view: View, count: int) -> Nodes:
        return view.best(pool_density(view), count)


def pool_density(view: View, space: Space = "outputs") -> Floats:
    """ANRMAB's Eq. 4, with as many clusters as classes, fitted on the pool."""
    points = view.probabilities() if space == "outputs" else view.representation()
    points = np.take(points.T, view.pool, axis=1)
    _, _, distances = kmeans(points, view.rng.random(view.task.num_classes))
    return 1 / (1 + distances)
