import numpy as np
import pytest
import torch

from graph_al.backend import dgl
from graph_al.classifiers.gnn.inputs import dense_inputs, looped_graph, receptive_field
from graph_al.presets import list_presets, preset
from graph_al.simulation.run import Simulation
from graph_al.testing.samples import small_data, small_setup

LEARNERS = set(list_presets("classifier")) - {"constant"}


@pytest.mark.parametrize("name", ["appnp", "gat", "gcn", "sage", "sgc"])
def test_the_receptive_field_gives_the_whole_graphs_logits(name):
    graph, nodes = small_data(mean_degree=2).graph, np.array([40, 2, 77])
    module = preset("classifier", name)(10, 3).eval()
    looped, features = looped_graph(graph), dense_inputs(graph, "l2", True)
    blocks = receptive_field(looped, nodes, module.hops)
    assert blocks[-2].num_src_nodes() < len(graph) / 2
    torch.testing.assert_close(
        module(blocks, features[blocks[0].srcdata[dgl.NID]]),
        module([looped] * module.hops, features)[nodes],
    )


def test_the_gcn_is_dgls_graph_convolution():
    graph = small_data().graph
    module = preset("classifier", "gcn")(10, 3).eval()
    looped, features = looped_graph(graph), dense_inputs(graph, "l2", True)
    convolve = dgl.nn.GraphConv(10, 3, weight=False, bias=False)
    expected = convolve(looped, convolve(looped, features, module.first).relu(), module.second)
    torch.testing.assert_close(module([looped] * 2, features), expected)


def test_appnp_is_dgls_propagation_of_a_perceptron():
    graph = small_data().graph
    module = preset("classifier", "appnp")(10, 3).eval()
    looped, features = looped_graph(graph), dense_inputs(graph, "l2", True)
    first, second = module.perceptron.first, module.perceptron.second
    expected = dgl.nn.APPNPConv(10, 0.1)(looped, second(first(features).relu()))
    torch.testing.assert_close(module([looped] * 10, features), expected)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("name", sorted(LEARNERS))
def test_every_classifier_learns_an_easy_graph(name, multilabel):
    data = small_data(multilabel, noise=0.5, homophily=0.95)
    setup = small_setup(name, trainer={"final_epochs": 150}, budget={"total": 30, "batch": 30})
    simulation = Simulation(setup, data, preset("strategy", "random"), seed=0).run()
    assert simulation.score(simulation.scored_nodes)["micro_f1"] > (0.65 if multilabel else 0.85)
