"""What is sent back from the episodes on one source graph."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.policy.network import Weights
from graph_al.policy_training.episode import Episode


class Lesson(NamedTuple):
    """What the episodes on one source graph teach in one update."""

    gradients: dict[int, Weights]  # of the objective, by the number of the policy
    measures: dict[str, float]
    labels_seen: Nodes

    @classmethod
    def of(
        cls, episodes: Sequence[Episode], gradients: dict[int, Weights], **measures: float
    ) -> "Lesson":
        """Entropy is estimated from the sampled actions, as the mean of −log π(a | s), in nats."""
        own = {
            "return": [episode.rewards.sum() for episode in episodes],
            "micro_f1": [episode.score for episode in episodes],
            "entropy": [-episode.trajectory.log_probabilities().mean() for episode in episodes],
        }
        means = {name: float(np.mean(values)) for name, values in own.items()}
        return cls(gradients, means | measures, np.concatenate([e.labels_seen for e in episodes]))
