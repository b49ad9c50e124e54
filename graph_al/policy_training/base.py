"""Strategies that have to be trained before they can pick."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.policy.policy import History, Policy
from graph_al.simulation.run import Setup
from graph_al.strategies.base import Strategy
from graph_al.strategies.dag import DAG, pretrained
from graph_al.utils.errors import UserError
from graph_al.utils.parallel import Workers


@dataclass(frozen=True)
class Trained:
    """A strategy that is ready for one target graph, and what it took."""

    strategy: Strategy
    target_labels_seen: list[int] = field(default_factory=list)
    source_labels_seen: dict[str, int] = field(default_factory=dict)
    history: History = field(default_factory=dict)
    policy: Policy | None = None
    saw_test_labels: bool = False

    @property
    def note(self) -> str:
        """What a reader of the scores has to know."""
        if self.saw_test_labels:
            return (
                "The policy was trained on this graph with other test nodes, so it may have seen "
                "the labels that score it. These scores are no fair test."
            )
        if self.policy is None or not self.policy.abstains:
            return ""
        return (
            "The policy did not beat random picks on the validation nodes, so it abstains: these "
            "scores are those of random picks. strategy.trial_runs=0 trains one that never does."
        )


class Trainable(ABC):
    @abstractmethod
    def train(self, dataset: Dataset, setup: Setup, workers: Workers) -> list[Trained]:
        """One result for each of `dataset.targets`."""


def applied(strategy: Strategy, target: LabelledGraph, setup: Setup) -> Trained:
    """A ready strategy for `target`, with the labels of it that its policy has seen, if any."""
    if not isinstance(strategy, DAG):
        return Trained(strategy)
    policy = strategy.policy
    counts = {source.name: len(source.labels_seen) for source in policy.sources}
    trained = Trained(strategy, [], counts, policy.history, policy)
    for source in policy.sources:
        if source.signature != target.signature:
            continue
        reordered = source.structure_key != target.graph.structure_key
        leaks = reordered or bool(np.isin(setup.test_nodes(target), source.labels_seen).any())
        # The shipped policy has to run with any seed, and its users cannot be asked to retrain it.
        if leaks and policy.content_key != pretrained(greedy=True).policy.content_key:
            raise UserError(
                f"The policy may have seen test labels of {target.name}: it was trained on "
                f"{source.name} with other test nodes. Use its dataset and seed, or retrain."
            )
        seen = np.flatnonzero(target.answerable) if reordered else source.labels_seen
        trained = replace(trained, target_labels_seen=seen.tolist(), saw_test_labels=leaks)
    return trained


def derived_seed(*path: int) -> int:
    """A seed of its own for each place in a training, far from the small ones of scored runs."""
    return int(np.random.SeedSequence(path).generate_state(1, np.uint64)[0])
