"""The linear model, against the textbook formulas and on graphs with planted structure."""

import copy

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph
from graph_al.bayes.acquisition import VarianceReduction
from graph_al.bayes.kernel_variances import invert_positive_definite
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.features.channels import DIFFUSED_CHANNELS
from graph_al.presets import preset
from graph_al.simulation.run import Simulation
from graph_al.testing.samples import small_data, small_setup

DATA = small_data()


def fitted(data, count, graph=None):
    model = BayesianLinearModel(graph or data.graph, data.task, 64)
    nodes = np.random.default_rng(0).permutation(len(data.graph))[:count]
    return model.fit(nodes, data.labels[nodes])


def test_the_posterior_is_that_of_the_gaussian_process():
    model = fitted(DATA, 12)
    inputs, noise = model.inputs(np.arange(120)), model.basis.noise
    kernel = inputs.astype(float) @ inputs.T
    across = kernel[:, model.nodes]
    solved = np.linalg.solve(across[model.nodes] + noise * np.eye(12), across.T).T
    assert inputs @ model.posterior.mean == pytest.approx(
        solved @ model.standardised_targets, abs=1e-4
    )
    variances = np.diag(kernel - solved @ across.T)
    assert model.score_variances(inputs) == pytest.approx(variances, abs=1e-4)


def test_a_gain_is_the_variance_that_the_answer_really_takes_away():
    model, reference, candidates = fitted(DATA, 20), np.array([5]), np.arange(30, 40)
    row = model.inputs(reference)
    taken = []
    for node in candidates:
        after = copy.copy(model)
        nodes = np.append(model.nodes, node)
        after.fit(nodes, DATA.labels[nodes])
        taken.append(1 - after.score_variances(row)[0] / model.score_variances(row)[0])
    assert VarianceReduction(model, candidates, reference).gains() == pytest.approx(taken, abs=1e-4)


def test_the_channel_that_explains_the_labels_gets_the_variance():
    data = small_data(nodes=600, noise=1.0, homophily=0.9)
    edges, features = np.column_stack(data.graph.adjacency.nonzero()), data.graph.features
    shuffled = np.random.default_rng(0).permutation(600)
    useless_edges = fitted(data, 150, Graph(shuffled[edges], 600, features)).basis.variance_shares
    useless_features = fitted(
        data, 150, Graph(edges, 600, features[shuffled])
    ).basis.variance_shares
    assert useless_edges["own"] > 3 * useless_features["own"]
    assert useless_features["community"] > 3 * useless_edges["community"]
    sound = fitted(data, 150).basis.variance_shares
    assert sum(sound[name] for name in DIFFUSED_CHANNELS) > sound["noise"]


def test_a_batch_spreads_over_separate_communities():
    cliques = np.arange(60).reshape(4, 15)
    edges = [(a, b) for clique in cliques for a in clique for b in clique if a < b]
    learner = ActiveLearner(Graph(edges, 60, np.repeat(np.eye(4), 15, axis=0)), range(4))
    assert sorted(node // 15 for node in learner.ask(4)) == [0, 1, 2, 3]


def test_lookahead_beats_random_picks_on_the_digits():
    digits, setup = preset("dataset", "digits").load().targets[0], small_setup("diffusion")

    def score(name):
        runs = [Simulation(setup, digits, preset("strategy", name), s).run() for s in range(3)]
        return np.mean([run.score(run.split.validation)["micro_f1"] for run in runs])

    assert score("lookahead") > score("random") + 0.05


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("homophily", [0.33, 0.8])
def test_the_diffusion_classifier_is_calibrated(multilabel, homophily):
    data = small_data(multilabel, nodes=3000, noise=4.0, homophily=homophily)
    setup = small_setup("diffusion", budget={"total": 300, "batch": 300})
    run = Simulation(setup, data, preset("strategy", "random"), 0).run()
    assert run.evaluate()["calibration_error"] < 0.1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_only_a_positive_definite_matrix_is_inverted(dtype):
    matrix = np.array([[4, 1], [1, 3]], dtype)
    inverse = invert_positive_definite(matrix)
    assert inverse.dtype == dtype
    np.testing.assert_allclose(inverse @ matrix, np.eye(2), atol=1e-6)
    for rows in ([[1, 2], [2, 1]], [[1, 1], [1, 1]], [[1, np.nan], [np.nan, 1]]):
        with pytest.raises(np.linalg.LinAlgError):
            invert_positive_definite(np.array(rows, dtype))
