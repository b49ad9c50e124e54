"""Tests building graphs from other libraries' objects."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch

from graph_al import ActiveLearner, Graph, UserError
from graph_al.backend import dgl

IDS = ["007", "7", "c", "alone"]
FEATURES = [[1, 0], [0, 2], [3, 4], [5, 6]]
EDGES = pd.DataFrame({"weight": [1, 2], "target": ["7", "7"], "source": ["007", "c"]})
NODES = pd.DataFrame(FEATURES, IDS, ["x", "y"])


def network():
    graph = nx.MultiDiGraph()
    for node, row in zip(IDS, FEATURES, strict=True):
        graph.add_node(node, feat=row, first=row[0], second=row[1], name="text")
    graph.add_edges_from([("007", "7"), ("007", "7"), ("c", "7")])
    return graph


def data(features):
    return SimpleNamespace(edge_index=torch.tensor([[0, 2], [1, 1]]), x=features, num_nodes=4)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Graph.from_networkx(network()),
        lambda: Graph.from_networkx(network(), ["first", "second"]),
        lambda: Graph.from_networkx(network(), FEATURES),
        lambda: Graph.from_scipy(
            sp.coo_matrix(([0.5, 2, 0], ([0, 2, 3], [1, 1, 0])), (4, 4)), FEATURES, IDS
        ),
        lambda: Graph.from_pandas(EDGES, NODES),
        lambda: Graph.from_pandas(EDGES, NODES.reset_index(names="id"), "target", "source"),
        lambda: Graph.from_pyg(data(torch.tensor(FEATURES).float().requires_grad_()), IDS),
        lambda: Graph.from_pyg(data(torch.tensor(FEATURES).to_sparse()), IDS),
    ],
)
def test_every_source_gives_the_same_graph(build):
    graph = build()
    assert graph.node_ids == IDS
    assert np.argwhere(graph.adjacency.toarray()).tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]
    assert graph.features.toarray().tolist() == FEATURES


def test_features_and_a_node_table_are_optional():
    assert Graph.from_pandas(EDGES).node_ids == ["007", "7", "c"]
    assert Graph.from_networkx(nx.grid_2d_graph(2, 2)).node_ids[1] == (0, 1)
    assert Graph.from_pyg(data(None)).degrees.tolist() == [1, 2, 1, 0]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph.from_scipy(np.ones((2, 3))), "square"),
        (lambda: Graph.from_networkx(network(), "name"), "Node '007' needs numbers"),
        (lambda: Graph.from_networkx(nx.Graph()), "no nodes"),
        (lambda: Graph.from_pandas(EDGES, NODES.iloc[:2]), "'c', which is not in nodes"),
        (lambda: Graph.from_pandas("edges.csv"), "takes frames"),
        (lambda: Graph([(0, 1)], np.eye(2)), "number of nodes"),
        (lambda: Graph.from_pandas(EDGES, source="from", target="to"), "among the columns"),
        (lambda: Graph.from_pandas(EDGES.assign(source=None)), "lacks an end"),
        (lambda: Graph.from_pyg(SimpleNamespace()), "no edge_index"),
    ],
)
def test_bad_input_is_explained(build, message):
    with pytest.raises(UserError, match=message):
        build()


def test_frame_columns_are_detected_like_file_columns():
    edges = pd.DataFrame({"index": [0, 1], "src": [2, 0], "dst": [0, 1], "rating": [-1, 3]})
    graph = Graph.from_pandas(edges, pd.DataFrame({"node_id": [2, 0, 1], "size": [20, 0, 10]}))
    assert (graph.node_ids, graph.features.toarray().tolist()) == ([2, 0, 1], [[20], [0], [10]])
    (relation,) = graph.relations
    assert (relation.ends.tolist(), relation.weights.tolist()) == ([[0, 1], [1, 2]], [-1, 3])
    mixed = Graph.from_pandas(None, NODES.assign(team=["a", "a", "b", "b"]))
    assert [block.kind for block in mixed.blocks] == ["measurements", "categories"]


def authorship_graphs():
    """Build a graph of two authors and three papers, once from DGL and once from PyG's layout."""
    ends = {
        ("author", "writes", "paper"): ([0, 1], [2, 0]),
        ("paper", "cites", "paper"): ([0], [1]),
    }
    features, weights = torch.eye(3), torch.tensor([2.0, -1.0])
    in_dgl = dgl.heterograph(ends)
    in_dgl.nodes["paper"].data["feat"], in_dgl.edges["writes"].data["weight"] = features, weights

    class HeteroData(dict):
        node_types, edge_types = ("author", "paper"), tuple(ends)

    in_pyg = HeteroData({key: SimpleNamespace(edge_index=torch.tensor(ends[key])) for key in ends})
    in_pyg["author", "writes", "paper"].edge_weight = weights
    in_pyg["author"] = SimpleNamespace(num_nodes=2)
    in_pyg["paper"] = SimpleNamespace(num_nodes=3, x=features)
    return Graph.from_dgl(in_dgl, target="paper"), Graph.from_pyg(in_pyg, target="paper")


def test_a_heterogeneous_graph_keeps_all_kinds_and_only_targets_are_queried():
    for graph in authorship_graphs():
        assert graph.node_ids == [0, 1, 2, ("author", 0), ("author", 1)]
        relations = {relation.name: relation for relation in graph.relations}
        assert relations["writes"].ends.tolist() == [[3, 2], [4, 0]]
        assert (relations["writes"].weights.tolist(), relations["cites"].weights) == ([2, -1], None)
        assert graph.blocks[0].values.tolist() == np.eye(3).tolist()
        learner = ActiveLearner(graph, ["a", "b"])
        assert sorted(learner.ask(3)) == [0, 1, 2]
        learner.tell([0, 2], ["a", "b"])
        assert learner.predict()[2:] == ["b", None, None]


def test_a_subgraph_keeps_relations_blocks_and_targets():
    part = authorship_graphs()[0].subgraph(np.array([3, 2]))
    assert (part.node_ids, part.targets.tolist()) == ([("author", 0), 2], [1])
    assert [(relation.ends.tolist(), relation.weights.tolist()) for relation in part.relations] == [
        ([[0, 1]], [2])
    ]
    assert part.features.toarray().tolist() == [[0, 0, 0], [0, 0, 1]]
