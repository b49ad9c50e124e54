"""One episode: a simulated run in which a policy samples its picks and earns validation gain."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.kernels.linear import Matrix
from graph_al.policy.network import Network
from graph_al.simulation import Setup, Simulation
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.dag import Choice, choose

Vector = NDArray[np.float64]
_TINY = 1e-30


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

    def gradient(self, coefficients: Vector) -> Matrix:
        """(1/T) Σ_t coefficient_t ∇ log π(a_t | s_t): the form of Eq. 7 and of Eq. 8."""
        states, distributions, actions = zip(*self.choices, strict=True)
        return self.network.gradient(states, distributions, actions, coefficients / len(actions))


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
) -> Episode:
    """Rewards are the gains in validation micro-F1: query by query, or all at the end."""
    explorer = _Explorer(network, np.random.default_rng(sampling_seed))
    simulation = Simulation(setup, data, explorer, split_seed)
    validation = simulation.split.validation
    rewards = np.zeros(simulation.budget - simulation.num_labels)
    score = simulation.score(validation, final=False)["micro_f1"]
    for labels in simulation.steps():
        last = labels == simulation.budget
        if stepwise or last:
            before, score = score, simulation.score(validation, final=last)["micro_f1"]
            rewards[len(explorer.choices) - 1] = score - before
    return Episode(Trajectory(network, explorer.choices), rewards, score, simulation.labels_seen())
