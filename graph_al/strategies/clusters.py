"""Labelling the middles of clusters, which FeatProp, GraphPart and DiffusAL all do."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.features.embedding import squared_distances
from graph_al.kernels.kmeans import kmeans


class Clusters(NamedTuple):
    centres: Floats
    owners: NDArray[np.intp]  # along the points

    @classmethod
    def of(cls, points: Floats, count: int, rng: np.random.Generator) -> "Clusters":
        centres, owners, _ = kmeans(np.ascontiguousarray(points.T), rng.random(count))
        return cls(centres, owners.astype(np.intp))

    def largest_first(self) -> Floats:
        sizes = np.bincount(self.owners, minlength=len(self.centres))
        return self.centres[np.argsort(-sizes, kind="stable")]


def representatives(
    vectors: Floats, pool: Nodes, labelled: Nodes, count: int, rng: np.random.Generator
) -> Nodes:
    """`count` pool nodes that, with the labelled ones, stand for as many clusters."""
    members = np.concatenate([pool, labelled])
    centres = Clusters.of(vectors[members], count + len(labelled), rng).largest_first()
    centres = np.delete(centres, nearest_distinct(vectors[labelled], centres), axis=0)
    return nodes_nearest(centres, vectors, pool, rng)


def nodes_nearest(centres: Floats, vectors: Floats, pool: Nodes, rng: np.random.Generator) -> Nodes:
    shuffled = rng.permutation(pool)  # breaks ties
    return shuffled[nearest_distinct(centres, vectors[shuffled])]


def nearest_distinct(points: Floats, candidates: Floats) -> NDArray[np.intp]:
    """For each point in turn, the nearest candidate that no earlier point took."""
    taken = np.empty(len(points), np.intp)
    for place, distances in enumerate(squared_distances(points, candidates)):
        distances[taken[:place]] = np.inf
        taken[place] = distances.argmin()
    return taken
