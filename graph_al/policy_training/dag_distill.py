"""DAG-Distill: a policy for each source graph, distilled into a universal one (Eq. 5 to 8)."""

from functools import partial

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from graph_al.policy.network import Network, Weights
from graph_al.policy.state import StateBuilder
from graph_al.policy_training.dag_joint import DAGJoint
from graph_al.policy_training.episode import Episode, Vector
from graph_al.policy_training.episode_results import Lesson
from graph_al.policy_training.returns import shaped_rewards
from graph_al.policy_training.rollout_pool import RolloutPool
from graph_al.utils.settings import settings


@settings
class DAGDistill(DAGJoint):
    kl_weight: NonNegativeFloat
    distill_learning_rate: PositiveFloat

    def learning_rates(self, num_sources: int) -> list[float]:
        return [self.distill_learning_rate] + [self.learning_rate] * num_sources

    def lesson(
        self,
        arena: RolloutPool,
        source: int,
        states: StateBuilder,
        weights: list[Weights],
        update: int,
    ) -> Lesson:
        """The universal policy is the first, and each source's own policy follows."""
        episodes = self.play(arena, source, Network(weights[1 + source], states), update)
        imitated = arena.workers.share(partial(imitate, Network(weights[0], states)), episodes)
        rewards, cloning, divergences = [], [], []
        for episode, (universal_log, gradient) in zip(episodes, imitated, strict=True):
            own_log = episode.trajectory.log_probabilities()
            rewards.append(shaped_rewards(episode.rewards, own_log, universal_log, self.kl_weight))
            divergences.append((own_log - universal_log).mean())
            cloning.append(gradient)
        gradients = {
            0: Weights.total(cloning, 1 / len(cloning)),
            1 + source: self.policy_gradient(arena, episodes, rewards),
        }
        return Lesson.of(episodes, gradients, kl=float(np.mean(divergences)))


def imitate(student: Network, episode: Episode) -> tuple[Vector, Weights]:
    """log π_u of an expert's actions, and Eq. 8: the gradient that makes them likelier."""
    trajectory = episode.trajectory.under(student)
    return trajectory.log_probabilities(), trajectory.gradient_towards(episode.trajectory)
