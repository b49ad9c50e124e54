"""DAG-Distill trains a policy for each source graph, and distils them into a universal one."""

from functools import partial

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from graph_al.policy.network import PolicyNetwork, PolicyWeights
from graph_al.policy.state import StateBuilder
from graph_al.policy_training.dag_joint import DAGJoint
from graph_al.policy_training.episode import Episode, SourceGradients, Vector
from graph_al.policy_training.returns import shaped_rewards
from graph_al.policy_training.rollout_pool import RolloutPool
from graph_al.utils.settings import settings


@settings
class DAGDistill(DAGJoint):
    """Trains an expert π_G on each source, and a universal policy π_u that imitates them all.

    The experts are in turn pulled towards π_u (Hu et al., 2019, Eq. 5 to 8). π_u is the result.

    Attributes:
        kl_weight: c in Eq. 6, the weight of the penalty on an expert's KL divergence from π_u.
        distill_learning_rate: the learning rate of π_u's layers.
    """

    kl_weight: NonNegativeFloat
    distill_learning_rate: PositiveFloat

    def learning_rates(self, num_sources: int) -> list[float]:
        """Return the rate of the universal policy, followed by that of each source's expert."""
        return [self.distill_learning_rate] + [self.learning_rate] * num_sources

    def estimate_gradients(
        self,
        rollouts: RolloutPool,
        source: int,
        states: StateBuilder,
        weights: list[PolicyWeights],
        update: int,
    ) -> SourceGradients:
        """Run one source's expert, and return its gradient and the universal policy's.

        `weights[0]` is the universal policy, and `weights[1 + source]` is the expert.
        """
        episodes = self.run_episodes(
            rollouts, source, PolicyNetwork(weights[1 + source], states), update
        )
        imitated = rollouts.workers.thread_map(
            partial(imitate, PolicyNetwork(weights[0], states)), episodes
        )
        rewards, cloning, divergences = [], [], []
        for episode, (log_u, gradient) in zip(episodes, imitated, strict=True):
            log_g = episode.trajectory.log_probabilities()
            rewards.append(shaped_rewards(episode.rewards, log_g, log_u, self.kl_weight))
            divergences.append((log_g - log_u).mean())
            cloning.append(gradient)
        gradients = {
            0: PolicyWeights.total(cloning, 1 / len(cloning)),
            1 + source: self.policy_gradient(rollouts, episodes, rewards),
        }
        return SourceGradients.of(episodes, gradients, kl=float(np.mean(divergences)))


def imitate(student: PolicyNetwork, episode: Episode) -> tuple[Vector, PolicyWeights]:
    """Return log π_u of an expert's actions, and the gradient that makes them likelier (Eq. 8)."""
    trajectory = episode.trajectory.under(student)
    return trajectory.log_probabilities(), trajectory.gradient_towards(episode.trajectory)
