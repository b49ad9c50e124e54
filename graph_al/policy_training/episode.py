"""One episode: a simulated run in which a policy samples its picks and earns validation gain."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.task import METRICS
from graph_al.policy.network import Network, Weights
from graph_al.simulation.run import Setup, Simulation
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.dag import Choice, choose

Vector = NDArray[np.float64]
Metric = Literal["micro_f1", "macro_f1", "mean_f1"]
_TINY = 1e-30


def measured(scores: dict[str, float], metric: Metric) -> float:
    if metric == "mean_f1":
        return sum(scores[name] for name in METRICS) / len(METRICS)
    return scores[metric]


@dataclass(frozen=True)
class Trajectory:
    """An episode's choices, with the distributions that `network` gives their states."""

    network: Network
    choices: list[Choice]

    def under(self, network: Network) -> "Trajectory":
        """The same states and actions, as another policy sees them."""
        judged = [c._replace(distribution=network.distribution(c.state)) for c in self.choices]
        return Trajectory(network, judged)

    def log_probabilities(self) -> Vector:
        return np.log(np.array([c.distribution[c.action] for c in self.choices]) + _TINY)

    def gradient(self, coefficients: Vector) -> Weights:
        """(1/T) Σ_t coefficient_t ∇ log π(a_t | s_t): Eq. 7."""

        def slope(choice: Choice, coefficient: float) -> Vector:
            slopes = -coefficient * choice.distribution
            slopes[choice.action] += coefficient
            return slopes

        slopes = map(slope, self.choices, coefficients / len(self.choices))
        return self.network.gradient([choice.state for choice in self.choices], slopes)

    def gradient_towards(self, teacher: "Trajectory") -> Weights:
        """Eq. 8, averaged over all the actions that `teacher` might have taken in each state."""
        pairs = zip(teacher.choices, self.choices, strict=True)
        slopes = ((its.distribution - own.distribution) / len(self.choices) for its, own in pairs)
        return self.network.gradient([choice.state for choice in self.choices], slopes)


@dataclass(frozen=True)
class Episode:
    trajectory: Trajectory
    rewards: Vector  # one for each choice
    score: float  # the final micro-F1 on the validation nodes
    labels_seen: Nodes


@dataclass
class _Explorer(Strategy):
    """Samples with a generator of its own, so that episodes on one split differ in their picks."""

    network: Network
    rng: np.random.Generator
    choices: list[Choice] = field(default_factory=list)

    def select(self, view: View, count: int) -> Nodes:
        self.choices += choose(self.network, view, count, greedy=False, rng=self.rng)
        return np.array([choice.node for choice in self.choices[-count:]])


def play(
    setup: Setup,
    data: LabelledGraph,
    network: Network,
    split_seed: int,
    sampling_seed: int,
    stepwise: bool,
    metric: Metric = "micro_f1",
) -> Episode:
    """Rewards are the gains in `metric` on validation nodes: by query, or all at the end."""
    explorer = _Explorer(network, np.random.default_rng(sampling_seed))
    simulation = Simulation(setup, data, explorer, split_seed)
    validation = simulation.split.validation
    rewards = np.zeros(simulation.budget - simulation.num_labels)
    scores = simulation.score(validation, final=False)
    for labels in simulation.steps():
        last = labels == simulation.budget
        if stepwise or last:
            before, scores = scores, simulation.score(validation, final=last)
            rewards[len(explorer.choices) - 1] = measured(scores, metric) - measured(before, metric)
    trajectory = Trajectory(network, explorer.choices)
    return Episode(trajectory, rewards, scores["micro_f1"], simulation.labels_seen())
