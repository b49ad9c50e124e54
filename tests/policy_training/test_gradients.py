"""Policy gradients against exact enumeration: two picks from a graph of five nodes."""

from itertools import permutations

import numpy as np
import pytest

from graph_al import Graph
from graph_al.policy.direct import direct_width
from graph_al.policy.network import PolicyNetwork, PolicyWeights
from graph_al.policy.state import StateBuilder, StateFeatures
from graph_al.policy_training.dag_distill import imitate
from graph_al.policy_training.episode import Episode, Trajectory
from graph_al.policy_training.returns import advantages, discounted_returns, shaped_rewards
from graph_al.policy_training.rollout_pool import RolloutPool
from graph_al.presets import preset
from graph_al.strategies.dag import Choice
from graph_al.utils.parallel import Workers

RNG = np.random.default_rng(0)
STATES = StateBuilder(
    StateFeatures(heuristic="computed", structure="struc2vec", history="computed"),
    Graph([(0, 1), (1, 2), (2, 3), (1, 3), (3, 4)], 5, RNG.normal(size=(5, 2))),
    width=2,
    embedding=RNG.normal(size=(5, 2)),
    attribute_columns=2,
)
ENTROPY = RNG.random(5, np.float32)
FIRST_REWARD, SECOND_REWARD = RNG.normal(size=5), RNG.normal(size=(5, 5))
EXPERT, UNIVERSAL = (
    PolicyWeights(
        *(RNG.normal(0, 0.4, shape).astype(np.float32) for shape in [(9, 3), direct_width(2)])
    )
    for _ in range(2)
)
ROLLOUTS = RolloutPool(None, None, Workers(1), [])


def all_episodes(weights):
    """Each possible episode, with its probability."""
    network = PolicyNetwork(weights, STATES)
    for picks in permutations(range(5), 2):
        choices = []
        for step, node in enumerate(picks):
            labelled = np.array(picks[:step], int)
            state = STATES.build(ENTROPY, labelled, np.delete(np.arange(5), labelled), budget=3)
            choices.append(Choice(state, network.distribution(state), list(state.pool).index(node)))
        trajectory = Trajectory(network, choices)
        rewards = np.array([FIRST_REWARD[picks[0]], SECOND_REWARD[picks]])
        yield np.exp(trajectory.log_probabilities().sum()), Episode(trajectory, rewards, 0, [])


def assert_is_gradient(estimate, objective, weights):
    """Eq. 7 and 8 divide by the number of steps, which is two."""
    for part, value in weights._asdict().items():
        exact = np.zeros(value.shape)
        for index in np.ndindex(value.shape):
            nudge = np.zeros_like(value)
            nudge[index] = 1e-3
            up, down = (weights._replace(**{part: value + sign * nudge}) for sign in (1, -1))
            exact[index] = (objective(up) - objective(down)) / 2e-3
        assert np.abs(exact).max() > 0.05
        unpadded = getattr(estimate, part)[..., : value.shape[-1]]
        np.testing.assert_allclose(2 * unpadded, exact, atol=2e-3)


def expected(gradient_of):
    return PolicyWeights.total(
        PolicyWeights.total([gradient_of(episode)], probability)
        for probability, episode in all_episodes(EXPERT)
    )


def expected_gradient(rewards_of):
    training = preset("strategy", "dag_single", baseline=False, discount=1)
    return expected(
        lambda episode: training.policy_gradient(ROLLOUTS, [episode], [rewards_of(episode)])
    )


def test_reinforce_is_the_gradient_of_the_expected_return():
    def expected_return(weights):
        return sum(
            probability * episode.rewards.sum() for probability, episode in all_episodes(weights)
        )

    assert sum(probability for probability, _ in all_episodes(EXPERT)) == pytest.approx(1)
    assert_is_gradient(expected_gradient(lambda episode: episode.rewards), expected_return, EXPERT)


def divergence(expert, universal):
    pairs = zip(all_episodes(expert), all_episodes(universal), strict=True)
    return sum(p * np.log(p / q) for (p, _), (q, _) in pairs)


def test_equations_6_and_7_give_the_gradient_of_equation_5():
    def objective(weights):
        gain = sum(
            probability * episode.rewards.sum() for probability, episode in all_episodes(weights)
        )
        return gain - 0.7 * divergence(weights, UNIVERSAL)

    def shaped(episode):
        universal, _ = imitate(PolicyNetwork(UNIVERSAL, STATES), episode)
        expert = episode.trajectory.log_probabilities()
        return shaped_rewards(episode.rewards, expert, universal, kl_weight=0.7)

    assert_is_gradient(expected_gradient(shaped), objective, EXPERT)


def test_equation_8_descends_the_divergence():
    student = PolicyNetwork(UNIVERSAL, STATES)
    estimate = expected(lambda episode: imitate(student, episode)[1])
    assert_is_gradient(estimate, lambda weights: -divergence(EXPERT, weights), UNIVERSAL)


def test_returns_are_discounted_from_each_step():
    assert discounted_returns(np.array([1.0, 2.0, 4.0]), 0.5).tolist() == [3, 4, 4]


def test_advantages_are_centred_step_by_step():
    np.testing.assert_allclose(advantages(np.array([[1.0, 5], [3, 7]])), [[-1, -1], [1, 1]], 1e-6)
