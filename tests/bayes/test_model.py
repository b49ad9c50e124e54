"""The Bayesian model, against the textbook formulas and on graphs of known make."""

import copy

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph
from graph_al.bayes.acquisition import VarianceReduction
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.features.channels import SMOOTH
from graph_al.presets import preset
from graph_al.simulation.run import Simulation
from graph_al.testing.samples import small_data, small_setup

DATA = small_data()


def believed(data, count, graph=None):
    belief = BayesianLinearModel.on(graph or data.graph, data.task, 64)
    nodes = np.random.default_rng(0).permutation(len(data.graph))[:count]
    belief.add(nodes, data.labels[nodes])
    return belief


def test_the_posterior_is_that_of_the_gaussian_process():
    belief = believed(DATA, 12)
    vectors, noise = belief.vectors(np.arange(120)), belief.basis.noise
    kernel = vectors.astype(float) @ vectors.T
    across = kernel[:, belief.nodes]
    solved = np.linalg.solve(across[belief.nodes] + noise * np.eye(12), across.T).T
    assert vectors @ belief.posterior.weights == pytest.approx(solved @ belief.targets, abs=1e-4)
    variances = np.diag(kernel - solved @ across.T)
    assert belief.variances(vectors) == pytest.approx(variances, abs=1e-4)


def test_a_gain_is_the_variance_that_the_answer_really_takes_away():
    belief, witness, candidates = believed(DATA, 20), np.array([5]), np.arange(30, 40)
    row = belief.vectors(witness)
    taken = []
    for node in candidates:
        after = copy.copy(belief)
        after.add(np.array([node]), DATA.labels[[node]])
        taken.append(1 - after.variances(row)[0] / belief.variances(row)[0])
    assert VarianceReduction(belief, candidates, witness).gains() == pytest.approx(taken, abs=1e-4)


def test_trust_goes_to_whatever_explains_the_answers():
    data = small_data(nodes=600, noise=1.0, homophily=0.9)
    edges, features = np.column_stack(data.graph.adjacency.nonzero()), data.graph.features
    shuffled = np.random.default_rng(0).permutation(600)
    useless_edges = believed(data, 150, Graph(shuffled[edges], 600, features)).basis.shares
    useless_features = believed(data, 150, Graph(edges, 600, features[shuffled])).basis.shares
    assert useless_edges["own"] > 3 * useless_features["own"]
    assert useless_features["community"] > 3 * useless_edges["community"]
    sound = believed(data, 150).basis.shares
    assert sum(sound[name] for name in SMOOTH) > sound["noise"]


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
    assert run.report()["calibration_error"] < 0.1
