"""DAG-Distill: a policy for each source graph, distilled into a universal one (Eq. 5 to 8)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from graph_al.policy.network import Network, Weights
from graph_al.policy.state import StateBuilder
from graph_al.reinforce.arena import Arena
from graph_al.reinforce.dag_joint import DAGJoint
from graph_al.reinforce.episode import Episode, Vector
from graph_al.reinforce.returns import shaped_rewards
from graph_al.reinforce.training import Update, episode_measures
from graph_al.settings import settings


@settings
class DAGDistill(DAGJoint):
    kl_weight: NonNegativeFloat
    distill_learning_rate: PositiveFloat

    def learning_rates(self, num_sources: int) -> list[float]:
        return [self.distill_learning_rate] + [self.learning_rate] * num_sources

    def update(
        self, arena: Arena, states: Sequence[StateBuilder], weights: Sequence[Weights], number: int
    ) -> Update:
        universal, *specific = weights
        batches = self.play(arena, states, specific, number)
        own_gradients, cloning_gradients, divergences = [], [], []
        for builder, episodes in zip(states, batches, strict=True):
            student = Network(universal, builder)
            lessons = list(arena.workers.share(partial(imitate, student), episodes))
            rewards = []
            for episode, (universal_log, _) in zip(episodes, lessons, strict=True):
                own_log = episode.trajectory.log_probabilities()
                rewards.append(
                    shaped_rewards(episode.rewards, own_log, universal_log, self.kl_weight)
                )
                divergences.append((own_log - universal_log).mean())
            own_gradients.append(self.policy_gradient(arena, episodes, rewards))
            gradients = [gradient for _, gradient in lessons]
            cloning_gradients.append(Weights.total(gradients, 1 / len(gradients)))
        measures = episode_measures(batches) | {"kl": float(np.mean(divergences))}
        return Update([Weights.total(cloning_gradients), *own_gradients], measures)


def imitate(student: Network, episode: Episode) -> tuple[Vector, Weights]:
    """log π_u of an expert's actions, and Eq. 8: the gradient that makes them likelier."""
    trajectory = episode.trajectory.under(student)
    return trajectory.log_probabilities(), trajectory.gradient_towards(episode.trajectory)
