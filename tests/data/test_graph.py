import numpy as np
import pytest
import torch

from graph_al import Graph, UserError
from graph_al.backend import dgl
from graph_al.data.graph_cache import cached_per_graph
from graph_al.testing.samples import small_data


def test_directions_repeats_and_loops_are_dropped():
    graph = Graph([(0, 1), (1, 0), (0, 1), (2, 2), (2, 1)], 4)
    assert graph.degrees.tolist() == [1, 2, 1, 0]
    assert set(graph.adjacency.data) == {1}
    assert graph.adjacency.nnz == 4


def test_propagation_is_the_normalised_adjacency_with_loops():
    edge = 6**-0.5
    expected = [[1 / 2, edge, 0], [edge, 1 / 3, edge], [0, edge, 1 / 2]]
    np.testing.assert_allclose(Graph([(0, 1), (1, 2)], 3).propagation.toarray(), expected, 1e-6)


def test_a_graph_without_features_gets_structural_ones():
    features = Graph([(0, 1), (1, 2), (2, 3), (3, 4)], 5).features.toarray()
    np.testing.assert_array_equal(features, features[::-1])
    assert len(np.unique(features, axis=0)) == 3


def test_from_dgl_takes_the_features_and_leaves_the_labels():
    source = dgl.graph(([0, 1], [1, 2]))
    source.ndata["feat"], source.ndata["label"] = torch.eye(3), torch.arange(3)
    graph = Graph.from_dgl(source, node_ids=["a", "b", "c"])
    np.testing.assert_array_equal(graph.features.toarray(), np.eye(3))
    assert graph.positions(["c", "a"]).tolist() == [2, 0]


def test_the_signature_ignores_the_order_of_the_nodes():
    graph = small_data().graph
    shuffled = graph.subgraph(np.random.default_rng(0).permutation(len(graph)))
    assert shuffled.signature == graph.signature != small_data(seed=1).graph.signature
    assert shuffled.structure_key != graph.structure_key


def test_results_are_cached_by_graph_and_by_arguments():
    cached, graph = cached_per_graph(lambda graph, scale: [scale * len(graph)]), Graph([], 2)
    assert cached(graph, 3) is cached(graph, 3)
    assert [cached(graph, scale=1), cached(graph, scale=2), cached(Graph([], 3), 3)] == [
        [2],
        [4],
        [9],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([(0, 3)], 3), "ends at node 3"),
        (([(0, -1)], 3), "ends at node -1"),
        (([(0.5, 1)], 3), "must be integers"),
        (([], 0), "no nodes"),
        (([], 2, [[1.0]]), "a row for each"),
        (([], 2, [["a"], ["b"]]), "real numbers"),
        (([], 2, [[1.0], [np.nan]], ["x", "y"]), "node 'y' is nan"),
        (([], 2, [[1e60], [1.0]]), "node 0 is inf"),
        (([], 2, None, ["x", "x"]), "distinct ids"),
    ],
)
def test_bad_graphs_are_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        Graph(*arguments)
