"""Graphs from other libraries' objects."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch

from graph_al import Graph, UserError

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
        (lambda: Graph.from_pandas(EDGES, NODES.assign(name="text")), "'name'.* not numbers"),
        (lambda: Graph.from_pandas(EDGES, source="from", target="to"), "among the columns"),
        (lambda: Graph.from_pandas(EDGES.assign(source=None)), "lacks an end"),
        (lambda: Graph.from_pyg(SimpleNamespace()), "no edge_index"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(UserError, match=message):
        build()
