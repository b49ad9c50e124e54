"""Density sampling prefers typical nodes, which lie near a k-means centre."""

from typing import Literal

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.kernels.kmeans import kmeans
from graph_al.strategies.base import Strategy, View
from graph_al.utils.settings import settings

Space = Literal["outputs", "representation"]  # the classifier's probabilities or hidden layer


@settings
class Density(Strategy):
    """Picks the nodes nearest to a cluster centre of the classifier's probabilities.

    This is the density criterion of AGE (Cai, Zheng and Chang, 2017).
    """

    def select(self, view: View, count: int) -> Nodes:
        """Return the pool nodes of highest density."""
        return view.best(pool_density(view), count)


def pool_density(view: View, space: Space = "outputs") -> Floats:
    """Return 1 / (1 + distance to the nearest centre) for each pool node (ANRMAB's Eq. 4).

    k-means is fitted on the pool, with as many clusters as classes.
    """
    points = view.probabilities() if space == "outputs" else view.representation()
    points = np.take(points.T, view.pool, axis=1)
    _, _, distances = kmeans(points, view.rng.random(view.task.num_classes))
    return 1 / (1 + distances)
