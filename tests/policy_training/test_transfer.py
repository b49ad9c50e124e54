"""Tests what our variants add to the paper's policies: node features, and a trial."""

from dataclasses import replace

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph
from graph_al.data.task import METRICS
from graph_al.experiment.results import load_results
from graph_al.policy_training.rollout_pool import RolloutPool
from graph_al.policy_training.sources import SourceGraphs
from graph_al.presets import preset
from graph_al.simulation.run import Simulation
from graph_al.strategies.random import Random
from graph_al.testing.samples import small_family, small_setup
from graph_al.utils.parallel import Workers
from tests.support import BRIEF_TRAINING, run_in_process

FAMILY, SETUP = small_family(), small_setup()
COLUMNS = FAMILY.targets[0].graph.features.shape[1]


def train(name="dag_joint_plus", dataset=FAMILY, **changes):
    strategy = preset("strategy", name, **BRIEF_TRAINING | changes)
    return strategy.train(dataset, SETUP, Workers(1))[0]


def with_features(data, features):
    edges = np.column_stack(data.graph.adjacency.nonzero())
    return replace(data, graph=Graph(edges, len(data.graph), features))


@pytest.mark.parametrize("name", ["dag_joint_plus", "dag_distill_plus"])
def test_a_rule_in_the_features_carries_over_to_another_graph(name, monkeypatch, new_cache):
    def value(graph, nodes):
        return graph.features.toarray()[nodes, 0]

    def planted(simulation, *_, **__):
        return dict.fromkeys(METRICS, value(simulation.learner.graph, simulation.queried).sum())

    rng = np.random.default_rng(0)
    roles = {
        role: [with_features(d, rng.normal(size=(len(d.graph), 3))) for d in getattr(FAMILY, role)]
        for role in ("sources", "validation", "targets")
    }
    new_cache()
    monkeypatch.setattr(Simulation, "score", planted)
    budget = {"episodes": 600, "episodes_per_split": 6, "validate_every": 600, "trial_runs": 5}
    trained, target = train(name, replace(FAMILY, **roles), **budget), roles["targets"][0]
    picks = Simulation(SETUP, target, trained.strategy, seed=0).run().queried
    assert not trained.note
    assert value(target.graph, picks).mean() > 0.8


def test_features_are_read_only_where_all_graphs_have_the_same_few():
    other = with_features(FAMILY.targets[0], np.ones((len(FAMILY.targets[0].graph), 1)))
    policies = [
        train().policy,
        train(max_attributes=COLUMNS - 1).policy,
        train(dataset=replace(FAMILY, targets=[other])).policy,
    ]
    assert [policy.attribute_columns for policy in policies] == [COLUMNS, 0, 0]


def test_a_policy_that_reads_features_serves_a_graph_with_others():
    strategy, data = train(state={"structure": "rings"}).strategy, FAMILY.targets[0]
    graphs = [with_features(data, np.ones((len(data.graph), 1))).graph, data.graph]
    assert [len(ActiveLearner(graph, range(3), strategy).ask(2)) for graph in graphs] == [2, 2]
    direct = [strategy.policy.network(g).states.direct_features for g in graphs]
    assert [features[:, 3:].any() for features in direct] == [False, True]


@pytest.mark.parametrize(
    ("micro", "macro", "beats"),
    [
        ([1, 2, 1, 2], [1, 1, 2, 2], True),
        ([5, -4, 5, -4], [5, -4, 5, -4], False),
        ([-1, -1, -1, -1], [9, 8, 9, 8], True),
        ([-4, -3, -4, -3], [1, 2, 1, 2], False),
        ([0, 0, 0, 0], [0, 0, 0, 0], False),
    ],
)
def test_a_trial_needs_a_significant_gain_in_its_metric(micro, macro, beats, monkeypatch):
    def scores(_, strategy, *__):
        gains = np.transpose([micro, macro]) * (not isinstance(strategy, Random))
        return [dict(zip(METRICS, 0.5 + run / 100, strict=True)) for run in gains]

    monkeypatch.setattr(RolloutPool, "_score_runs", scores)
    rollouts = RolloutPool.of(SourceGraphs([], []), SETUP, Workers(1), "mean_f1")
    assert rollouts.beats_random(preset("strategy", "degree"), 4) is beats


def test_a_policy_that_fails_its_trial_picks_at_random_and_says_so(tmp_path, capsys, new_cache):
    """Without any epoch the picks cannot matter, so no policy can gain."""

    def picks(*words):
        idle = ["dataset=sbm", "runs=2", "trainer.epochs_per_query=0", "trainer.final_epochs=0"]
        assert run_in_process("graph_al", *idle, *words, f"output_dir={tmp_path}") is None
        return [run["queried"] for run in load_results(tmp_path / "results.json")["runs"]]

    new_cache()
    policy = ["strategy=dag_joint_plus", "strategy.state.structure=rings", "strategy.trial_runs=2"]
    abstaining = picks(*policy, "strategy.episodes=12")
    assert "dag_joint_plus on sbm: The policy did not beat random picks" in capsys.readouterr().out
    assert abstaining == picks("strategy=random") != picks(*policy, "strategy.episodes=0")
