import networkx as nx
import numpy as np
import pytest

from graph_al import ActiveLearner, Graph
from graph_al.presets import preset
from graph_al.strategies.criteria import percentiles
from graph_al.strategies.pagerank import pagerank
from graph_al.testing.samples import small_data

GRAPH = small_data(mean_degree=2).graph


def started(strategy):
    learner = ActiveLearner(GRAPH, range(3), strategy)
    learner.tell([0, 1, 2], [0, 1, 2])
    return learner


def test_pagerank_agrees_with_networkx_isolated_nodes_included():
    assert GRAPH.degrees.min() == 0
    expected = nx.pagerank(nx.from_scipy_sparse_array(GRAPH.adjacency), tol=1e-12, max_iter=999)
    np.testing.assert_allclose(pagerank(GRAPH, 0.85), list(expected.values()), rtol=1e-5)


def test_degree_takes_hubs_first():
    graph = Graph([(3, 0), (3, 1), (3, 2), (1, 4)], 5)
    assert ActiveLearner(graph, ["a", "b"], "degree").ask(2) == [3, 1]


def test_entropy_takes_the_least_certain_node():
    learner = started("entropy")
    probabilities = learner.predict_proba(final=False).astype(float)
    entropy = -(probabilities * np.log(probabilities)).sum(axis=1)
    assert entropy[learner.ask(1)[0]] == pytest.approx(entropy[3:].max(), abs=1e-6)


def test_tied_scores_share_a_percentile():
    assert percentiles(np.array([5, 1, 5, 9])).tolist() == [0.25, 0, 0.25, 0.75]


@pytest.mark.parametrize(("criterion", "name"), [("centrality", "pagerank"), ("density",) * 2])
def test_age_with_one_weight_is_that_criterion(criterion, name):
    age = preset("strategy", "age", weights={criterion: 1})
    assert started(age).ask(5) == started(name).ask(5)


def test_age_moves_from_centrality_to_the_classifier():
    def mean_weights(basef):
        learner = started(preset("strategy", "age", basef=basef))
        for _ in range(60):
            learner.tell(learner.ask(1), [0])
        return np.mean(list(learner.diagnostics["weight/centrality"].values())[20:])

    assert mean_weights(1.0) > 0.9
    assert mean_weights(0.5) == pytest.approx(0.5, abs=0.15)
