"""Embed nodes by structural role with struc2vec (Ribeiro, Saverese and Figueiredo, 2017)."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveInt

from graph_al.data.graph import Graph
from graph_al.kernels.linalg import CSRMatrix
from graph_al.policy import struc2vec_kernels as kernels
from graph_al.policy.skip_gram import Walks, skip_gram
from graph_al.policy.struc2vec_kernels import Integers, Multilayer
from graph_al.utils.array_cache import Arrays, load_or_build_arrays
from graph_al.utils.fingerprint import fingerprint
from graph_al.utils.parallel import Workers
from graph_al.utils.progress import show_progress
from graph_al.utils.settings import settings

_PAIRS_PER_TASK = 4_000
_MIN_WALKS = 10_000  # tiny graphs get more rounds, or skip-gram would stop half trained

# By `Graph.structure_key`. Half precision keeps policy files small, and is all that policies see.
Embeddings = dict[str, NDArray[np.float16]]


@settings
class Struc2Vec:
    """Fits struc2vec on several graphs at once, so that their embeddings share one space.

    Attributes:
        dimensions: the length of a node's vector.
        hops: the farthest ring of neighbours whose degrees are compared.
        walks_per_node: how many random walks start at each node. Tiny graphs get more.
        walk_length: the number of nodes in a walk.
        window: skip-gram's largest window radius.
        seed: the seed of all random draws.
    """

    dimensions: PositiveInt
    hops: NonNegativeInt
    walks_per_node: PositiveInt
    walk_length: PositiveInt
    window: PositiveInt
    seed: NonNegativeInt

    def embed(self, graphs: Sequence[Graph], threads: int) -> Embeddings:
        """Return each graph's embedding, from the disk cache if it is there.

        Over all graphs together, the vectors are centred and have unit mean squared length.
        """
        distinct = dict(sorted({graph.structure_key: graph for graph in graphs}.items()))

        def fit() -> Arrays:
            union = sp.block_diag([graph.adjacency for graph in distinct.values()], format="csr")
            bounds = np.cumsum([len(graph) for graph in distinct.values()])[:-1]
            vectors = self._fit(union, Workers(threads)).astype(np.float16)
            return dict(zip(distinct, np.split(vectors, bounds), strict=True))

        key = fingerprint([asdict(self), list(distinct)], __name__)
        return load_or_build_arrays("struc2vec", key, fit, list(distinct))

    def _fit(self, adjacency: sp.csr_array, workers: Workers) -> NDArray[np.float32]:
        rng = np.random.default_rng(self.seed)
        size, layers = adjacency.shape[0], self.hops + 1
        if size == 1:  # nothing to compare it with
            return np.zeros((1, self.dimensions), np.float32)
        pairs = candidate_pairs(adjacency, rng)
        rings = kernels.ring_sequences(CSRMatrix.of(adjacency), layers)
        tasks = np.array_split(pairs, -(-len(pairs) // _PAIRS_PER_TASK))
        parts = workers.map(partial(kernels.structural_distances, rings, layers), tasks)
        distances = np.hstack(list(show_progress(parts, "struc2vec distances", total=len(tasks))))
        walks = self._sample_walks(multilayer_graph(pairs, distances, size), size, rng, workers)
        vectors = skip_gram(walks, size, self.dimensions, self.window, rng)
        vectors -= vectors.mean(axis=0)
        return vectors / np.sqrt(np.square(vectors).sum(axis=1).mean())

    def _sample_walks(
        self, graph: Multilayer, size: int, rng: np.random.Generator, workers: Workers
    ) -> Walks:
        def one_round(child: np.random.Generator) -> Walks:
            return kernels.random_walks(graph, child.permutation(size), self.walk_length, child)

        rounds = max(self.walks_per_node, _MIN_WALKS // size)
        return np.vstack(list(workers.map(one_round, rng.spawn(rounds))))


def candidate_pairs(adjacency: sp.csr_array, rng: np.random.Generator) -> Integers:
    """Return the (pairs, 2) node pairs to compare: about 2 log₂ N partners for each node.

    Half are next to it in the order of degree and then of the neighbours' degrees, which finds
    structurally equivalent nodes. Half are drawn among the nodes of its degree, which ties the
    graphs together.
    """
    degrees = np.diff(adjacency.indptr)
    size, radius = len(degrees), int(np.ceil(np.log2(len(degrees)) / 2))
    order = np.lexsort((rng.random(size), adjacency @ degrees, degrees))
    ranks, ascending = np.arange(size)[:, None], degrees[order]
    near = ranks + np.arange(1, radius + 1)
    first, end = (ascending.searchsorted(ascending, side)[:, None] for side in ("left", "right"))
    drawn = rng.integers(first, end, (size, radius))
    others = np.hstack([np.minimum(near, size - 1), drawn])
    pairs = order[np.column_stack([np.repeat(ranks, 2 * radius), others.ravel()])]
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)


def multilayer_graph(pairs: Integers, distances: NDArray[np.float64], size: int) -> Multilayer:
    """Join each pair both ways with the weight exp(−f_k), and the layers by ln(Γ + e).

    f_k is the pair's structural distance in layer k, and Γ counts a node's edges that are heavier
    than the layer's mean.
    """
    nodes, partners = np.concatenate([pairs, pairs[:, ::-1]]).T
    order = np.argsort(nodes, kind="stable")
    nodes, partners, distances = nodes[order], partners[order], np.tile(distances, 2)[:, order]
    starts = np.searchsorted(nodes, np.arange(size + 1))

    weights = np.exp(-distances)
    mean = weights.sum(axis=1) / np.maximum(np.isfinite(distances).sum(axis=1), 1)
    heavy = np.add.reduceat(weights > mean[:, None], starts[:-1], axis=1, dtype=np.int64)
    upwards = np.log(heavy + np.e)

    # Measured from each node's nearest partner, or a hub's weights would all round to zero.
    nearest = np.minimum.reduceat(distances, starts[:-1], axis=1)
    relative = np.exp(np.nan_to_num(nearest, posinf=0)[:, nodes] - distances)
    cumulative = np.hstack([part.cumsum(axis=1) for part in np.hsplit(relative, starts[1:-1])])
    return Multilayer(
        starts,
        partners,
        np.ascontiguousarray(cumulative),
        np.ascontiguousarray(upwards / (upwards + 1)),
        np.isfinite(nearest).sum(axis=0) - 1,
    )
