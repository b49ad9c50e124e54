"""Look-ahead with a correction, and the shipped policy that is one."""

from dataclasses import replace

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph, UserError
from graph_al.bayes.acquisition import VarianceReduction
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.features.node_sample import node_sample_of
from graph_al.policy import node_statistics
from graph_al.policy.correction import (
    CANDIDATE_FEATURES,
    TABLE_SHAPE,
    WEIGHTS,
    CorrectedVarianceReduction,
)
from graph_al.policy.policy import Policy, SourceRecord
from graph_al.policy_training.base import prepare_strategy
from graph_al.presets import preset
from graph_al.strategies import dag
from graph_al.strategies.dag import DAG, PRETRAINED
from graph_al.testing.samples import small_data, small_setup

DATA = small_data(nodes=3000, noise=1.0)
CLASS_OF = DATA.labels.argmax(axis=1)


def corrected(sources=(), **weights):
    table = np.zeros(TABLE_SHAPE, np.float32)
    table[0] = [weights.get(name, 0) for name in WEIGHTS]
    return DAG(Policy.from_correction(table, list(sources), {}, {}), greedy=True)


def picks(strategy, batches, told=(), graph=DATA.graph):
    learner, asked = ActiveLearner(graph, range(3), strategy), []
    learner.tell(told, CLASS_OF[list(told)])
    for count in batches:
        nodes = learner.ask(count)
        learner.tell(nodes, CLASS_OF[nodes])
        asked += nodes
    return asked


@pytest.mark.parametrize("homophily", [0.0, 0.9])
def test_without_a_correction_it_picks_as_look_ahead(homophily):
    graph, batches = small_data(nodes=3000, homophily=homophily).graph, [1, 1, 1, 4, 1, 10]
    assert picks(corrected(), batches, graph=graph) == picks("lookahead", batches, graph=graph)


def test_added_hubs_are_candidates_where_few_are_drawn():
    graph = small_data(nodes=3000, homophily=0.0).graph
    hubs = set(np.argsort(-graph.degrees, kind="stable")[:10])
    assert set(picks(corrected(degree=50, hubs=2), [1] * 6, graph=graph)) <= hubs
    assert not set(picks(corrected(degree=50), [1] * 6, graph=graph)) & hubs


def test_no_weight_takes_a_pick_off_the_shortlist():
    model, nodes = BayesianLinearModel(DATA.graph, DATA.task, 64), np.arange(1000)
    weights = np.where(np.array(CANDIDATE_FEATURES) == "gain", -50, 0)
    features = node_statistics.node_statistics_of(DATA.graph, 1)
    scores = CorrectedVarianceReduction(model, nodes, nodes, features, lambda _: weights).gains()
    plain = np.argsort(-VarianceReduction(model, nodes, nodes).gains())
    assert np.argsort(-scores).tolist() == [*plain[:48][::-1], *plain[48:]]


def test_need_draws_a_batch_to_the_classes_with_few_answers_until_they_have_enough():
    told = [*np.flatnonzero(CLASS_OF == 0)[:9], *np.flatnonzero(CLASS_OF == 1)[:3]]
    told += [*np.flatnonzero(CLASS_OF == 2)[:3]]
    classes = CLASS_OF[picks(corrected(need=20), [30], told)]
    assert 0 not in classes[:6] and 0 in classes


def test_past_its_training_the_correction_has_faded():
    told = range(2 * 20 * 3)
    assert picks(corrected(degree=50), [3], told) == picks("lookahead", [3], told)


def test_node_features_are_the_same_whether_or_not_they_are_tabulated(monkeypatch):
    nodes, tabulated = np.arange(0, 3000, 7), node_statistics.node_statistics_of(DATA.graph, 1)
    monkeypatch.setattr(node_statistics, "_MAX_PRECOMPUTED", 100)
    on_demand = node_statistics.NodeStatistics(node_sample_of(DATA.graph, 1))
    np.testing.assert_allclose(on_demand[nodes], tabulated[nodes], atol=1e-4)


def measured(graph):
    return dict(
        zip(
            node_statistics.NODE_STATISTICS,
            node_statistics.node_statistics_of(graph, 1)[np.arange(len(graph))],
            strict=True,
        )
    )


def test_the_node_features_of_the_edges_are_what_their_names_say():
    graph = Graph([(0, leaf) for leaf in range(1, 5)] + [(4, 5), (5, 6)], 8)
    features = {name: np.exp(values) for name, values in measured(graph).items()}
    assert features["degree"] == pytest.approx(graph.degrees + 1)
    assert features["star"] == pytest.approx(graph.propagation.sum(axis=1), rel=1e-5)
    assert features["neighbour_degree"] - 1 == pytest.approx(
        [1.25, 4, 4, 4, 3, 1.5, 2, 0], abs=1e-5
    )


@pytest.mark.parametrize("name", ["resemblance", "community_fit", "neighbours_fit"])
def test_a_node_with_the_features_of_another_class_stands_out(name):
    data = small_data(nodes=900, homophily=0.95, noise=0.3)
    features, classes = data.graph.features.toarray(), data.labels.argmax(axis=1)
    odd = np.flatnonzero((classes == 0) & (data.graph.degrees > 3))[:10]
    features[odd] = features[classes == 1][:10]
    values = measured(Graph(np.column_stack(data.graph.adjacency.nonzero()), 900, features))[name]
    assert values[odd].max() < np.quantile(values, 0.2)


def test_the_shipped_policy_is_small_and_names_its_sources():
    policy = preset("strategy", "dag_pretrained").policy
    assert PRETRAINED.stat().st_size < 1e6
    assert {"cora", "facebook_pages", "pcg"} < {source.name for source in policy.sources}
    assert policy.correction.any() and policy.settings["method"] == "DAGLookahead"


@pytest.mark.parametrize("structure", [DATA.graph.structure_key, "another order"])
def test_only_the_shipped_policy_is_scored_on_labels_that_it_saw(structure, tmp_path, monkeypatch):
    strategy = corrected([SourceRecord("sbm", DATA.signature, structure, np.arange(3000))])
    with pytest.raises(UserError, match="may have seen test labels"):
        prepare_strategy(strategy, DATA, small_setup())
    strategy.policy.save(tmp_path / "shipped.npz")
    monkeypatch.setattr(dag, "PRETRAINED", tmp_path / "shipped.npz")
    trained = prepare_strategy(dag.pretrained(greedy=True), DATA, small_setup())
    assert "no fair test" in trained.note and len(trained.target_labels_seen) == 3000


def test_a_policy_that_samples_differs_from_the_greedy_one():
    assert picks(replace(corrected(), greedy=False), [1] * 5) != picks(corrected(), [1] * 5)
