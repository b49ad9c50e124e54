import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from graph_al import Graph
from graph_al.kernels.linalg import CSRMatrix
from graph_al.policy import struc2vec_kernels as kernels
from graph_al.policy.struc2vec import Struc2Vec
from graph_al.presets import read_preset

KARATE = np.array(nx.karate_club_graph().edges)


def struc2vec(**changes):
    return Struc2Vec(**dict(read_preset("strategy", "dag_single").struc2vec) | changes)


def twin_ranks(one, other):
    """For each node, how many of the other half's nodes lie nearer than its twin."""
    distances = cdist(one.astype(float), other.astype(float))
    return (distances < distances.diagonal()[:, None]).sum(axis=1)


def test_distances_match_a_worked_example():
    """In the tree 0-1, 0-2, 0-3, 3-4, the first rings of 0 and 3 have the degrees 1 1 2 and 1 3."""
    rings = kernels.ring_sequences(
        CSRMatrix.of(Graph([(0, 1), (0, 2), (0, 3), (3, 4)], 5).adjacency), 4
    )
    distances = kernels.structural_distances(rings, 4, np.array([(0, 3), (1, 2)]))
    step = 3.5 / 2.5 - 1
    np.testing.assert_allclose(distances[:, 0], [step, 2 * step, 2 * step, np.inf], rtol=1e-6)
    assert not distances[:, 1].any()


@pytest.mark.parametrize(("height", "width"), [(1, 1), (1, 40), (40, 1), (16, 17), (50, 33)])
def test_warping_by_antidiagonals_is_the_textbook_recurrence(height, width):
    rng = np.random.default_rng(0)
    degrees, counts = rng.integers(1, 60, (2, height + width)).astype(np.float32)
    table = np.full((height + 1, width + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(height, width):
        low, high = sorted(degrees[[i, height + j]])
        cost = ((high + 0.5) / (low + 0.5) - 1) * counts[[i, height + j]].max()
        table[i + 1, j + 1] = cost + min(table[i, j], table[i, j + 1], table[i + 1, j])
    rings = kernels.RingDegrees(np.array([0, height, height + width]), degrees, counts)
    assert kernels.dtw_distance(rings, 0, 1) == pytest.approx(table[-1, -1], rel=1e-4)


def test_mirrored_karate_nodes_lie_next_to_their_twins():
    graph = Graph(np.vstack([KARATE, KARATE + 34, [(0, 34)]]), 68)
    (vectors,) = struc2vec().embed([graph], threads=1).values()
    ranks = twin_ranks(vectors[:34], vectors[34:])
    # Five nodes of the club are alike in every way, so a twin need not be the very nearest.
    assert ranks.max() <= 4
    assert np.median(ranks) == 0


def test_two_graphs_share_one_space():
    order = np.random.default_rng(0).permutation(34)
    one, other = Graph(KARATE, 34), Graph(order[KARATE], 34)
    vectors = struc2vec().embed([one, other], threads=1)
    assert twin_ranks(vectors[one.structure_key], vectors[other.structure_key][order]).max() <= 4


def test_the_fit_is_repeatable_and_cached(new_cache, monkeypatch):
    graphs, brief = [Graph(KARATE, 40), Graph([], 3)], struc2vec(walk_length=5)
    new_cache()
    first = brief.embed(graphs, threads=1)
    new_cache()
    second = brief.embed(graphs, threads=2)
    monkeypatch.setattr(Struc2Vec, "_fit", lambda *_: pytest.fail("fitted again"))
    third = brief.embed(graphs[::-1], threads=1)
    np.testing.assert_equal(first, second)
    np.testing.assert_equal(first, third)
    assert all(np.isfinite(vectors).all() for vectors in first.values())
