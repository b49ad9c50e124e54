from types import SimpleNamespace

import numpy as np
import pytest

from graph_al import ActiveLearner
from graph_al.data.task import Task
from graph_al.presets import preset
from graph_al.strategies.anrmab import Bandit, PickRecord, importance_weighted_accuracy
from graph_al.strategies.criteria import score_pool
from graph_al.testing.samples import small_data

DATA = small_data()


def test_a_step_matches_a_worked_example():
    """K = 3, B = 10, N = 100, w = (2, 1, 1); the node is one of 20, and is predicted rightly."""
    bandit = Bandit(np.log([2.0, 1, 1]), horizon=10, num_nodes=100)
    assert bandit.p_min == pytest.approx(0.191365, abs=1e-6)
    np.testing.assert_allclose(bandit.probabilities(), [0.404318, 0.297841, 0.297841], atol=1e-6)

    pick = PickRecord(np.array([0.5, 0.1, 0]), bandit.probabilities(), pool_size=20)
    assert pick.probability == pytest.approx(0.231943, abs=1e-6)
    reward = importance_weighted_accuracy(np.ones(1), np.array([1 / (pick.probability * 20)]), 10)
    assert reward == pytest.approx(0.021557, abs=1e-6)

    bandit.update(reward, pick)
    np.testing.assert_allclose(np.exp(bandit.log_weights), [2.250498, 1.167708, 1.166671], 1e-6)


@pytest.mark.parametrize("horizon", [1, 2, 3])
def test_short_horizons_still_give_a_distribution(horizon):
    probabilities = Bandit(np.log([9.0, 1, 1]), horizon, 100).probabilities()
    np.testing.assert_allclose(probabilities, 1 / 3)


def diagnostics_of(name, **changes):
    learner = ActiveLearner(DATA.graph, range(3), preset("strategy", name, **changes))
    for _ in range(12):
        nodes = learner.ask(1)
        learner.tell(nodes, DATA.labels[nodes].argmax(axis=1))
    return {name: list(series.values()) for name, series in learner.diagnostics.items()}


@pytest.mark.parametrize("advice", ["one_hot", "softmax", "proportional"])
@pytest.mark.parametrize("reward_model", ["before", "after"])
def test_every_variant_moves_the_weights(advice, reward_model):
    logged = diagnostics_of("anrmab", advice=advice, reward_model=reward_model)
    assert len(logged["reward"]) == 11
    assert len(set(logged["weight/entropy"])) > 1


def test_the_control_keeps_equal_weights_and_an_ablation_lacks_its_arm():
    assert diagnostics_of("anrmab_equal")["weight/density"] == pytest.approx([1 / 3] * 12)
    assert set(diagnostics_of("anrmab_no_density")) == {
        "weight/entropy",
        "weight/centrality",
        "reward",
    }


@pytest.mark.parametrize(
    ("reward", "value"), [("printed", 0.04), ("normalised", 0.8), ("hit", 0), ("miss", 1)]
)
def test_the_variants_of_the_reward(reward, value):
    strategy = preset("strategy", "anrmab", reward=reward)
    assert strategy._reward(np.array([1.0, 0]), np.array([0.4, 0.1]), 10) == pytest.approx(value)


@pytest.mark.parametrize(("space", "centres"), [("representation", {1, 4}), ("outputs", {0, 5})])
def test_the_density_arm_clusters_the_space_that_it_is_given(space, centres):
    view = SimpleNamespace(
        representation=lambda: np.float32([[0], [1], [2], [100], [101], [102]]),
        probabilities=lambda: np.float32([[1], [0], [2], [100], [102], [101]]),
        pool=np.arange(6),
        task=Task(2, multilabel=False),
        rng=np.random.default_rng(0),
    )
    assert set(np.argsort(score_pool("density", view, 0.85, space))[-2:]) == centres
