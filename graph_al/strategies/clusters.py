"""Pick the nodes nearest to k-means centres, as FeatProp, GraphPart and DiffusAL do."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.features.embedding import squared_distances
from graph_al.kernels.kmeans import kmeans


class Clusters(NamedTuple):
    """Holds the result of k-means."""

    centres: Floats
    assignments: NDArray[np.intp]  # the cluster of each point

    @classmethod
    def fit(cls, points: Floats, count: int, rng: np.random.Generator) -> "Clusters":
        """Cluster the rows of `points` into `count` clusters."""
        centres, assignments, _ = kmeans(np.ascontiguousarray(points.T), rng.random(count))
        return cls(centres, assignments.astype(np.intp))

    def centres_by_size(self) -> Floats:
        """Return the centres, with that of the largest cluster first."""
        sizes = np.bincount(self.assignments, minlength=len(self.centres))
        return self.centres[np.argsort(-sizes, kind="stable")]


def pick_representatives(
    vectors: Floats, pool: Nodes, labelled: Nodes, count: int, rng: np.random.Generator
) -> Nodes:
    """Pick `count` pool nodes that represent clusters which no labelled node represents.

    The pool and the labelled nodes are split into `count + len(labelled)` clusters, and each
    labelled node claims the nearest free centre. The picks are the pool nodes nearest to the other
    centres, largest cluster first.
    """
    members = np.concatenate([pool, labelled])
    centres = Clusters.fit(vectors[members], count + len(labelled), rng).centres_by_size()
    centres = np.delete(centres, _match_nearest(vectors[labelled], centres), axis=0)
    return pick_nearest(centres, vectors, pool, rng)


def pick_nearest(centres: Floats, vectors: Floats, pool: Nodes, rng: np.random.Generator) -> Nodes:
    """Return a distinct pool node for each centre: the nearest one that is still free."""
    shuffled = rng.permutation(pool)  # breaks ties
    return shuffled[_match_nearest(centres, vectors[shuffled])]


def _match_nearest(points: Floats, candidates: Floats) -> NDArray[np.intp]:
    """Return, for each point in turn, the index of the nearest candidate not yet taken."""
    taken = np.empty(len(points), np.intp)
    for i, distances in enumerate(squared_distances(points, candidates)):
        distances[taken[:i]] = np.inf
        taken[i] = distances.argmin()
    return taken
