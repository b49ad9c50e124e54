"""Define the interface of strategies that have to be trained before they can pick."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.policy.policy import Policy, TrainingHistory
from graph_al.simulation.run import Setup
from graph_al.strategies.base import Strategy
from graph_al.strategies.dag import DAG, pretrained
from graph_al.utils.errors import UserError
from graph_al.utils.parallel import Workers


@dataclass(frozen=True)
class TrainedStrategy:
    """Holds a strategy that is ready for one target graph, with the record of its training.

    Attributes:
        strategy: the strategy to run.
        target_labels_seen: the target's nodes whose labels training read.
        source_labels_seen: how many labels training read on each source graph, by its name.
        history: the metrics of the training.
        policy: the policy behind the strategy, if it has one that can be saved.
        saw_test_labels: whether training may have read labels of the target's test nodes.
    """

    strategy: Strategy
    target_labels_seen: list[int] = field(default_factory=list)
    source_labels_seen: dict[str, int] = field(default_factory=dict)
    history: TrainingHistory = field(default_factory=dict)
    policy: Policy | None = None
    saw_test_labels: bool = False

    @property
    def note(self) -> str:
        """Return a warning for the report of the scores, or an empty string."""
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
    """Holds the settings of a method that yields a `Strategy` only after training."""

    @abstractmethod
    def train(self, dataset: Dataset, setup: Setup, workers: Workers) -> list[TrainedStrategy]:
        """Train the method, or load its cached result.

        Args:
            dataset: the target graphs, and any source graphs that come with them.
            setup: the job's setup, under which the training runs are simulated too.
            workers: the threads or processes that share the runs.

        Returns:
            One trained strategy for each of `dataset.targets`.

        Raises:
            UserError: if the sources are unusable, or would leak a target's test labels.
        """


def prepare_strategy(strategy: Strategy, target: LabelledGraph, setup: Setup) -> TrainedStrategy:
    """Wrap a ready strategy for `target`, recording which labels its policy has seen, if any.

    Raises:
        UserError: if the policy may have seen test labels of `target`. For the shipped policy, this
            sets `saw_test_labels` instead.
    """
    if not isinstance(strategy, DAG):
        return TrainedStrategy(strategy)
    policy = strategy.policy
    counts = {source.name: len(source.labels_seen) for source in policy.sources}
    trained = TrainedStrategy(strategy, [], counts, policy.history, policy)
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
        seen = np.flatnonzero(target.has_label) if reordered else source.labels_seen
        trained = replace(trained, target_labels_seen=seen.tolist(), saw_test_labels=leaks)
    return trained


def derive_seed(*key: int) -> int:
    """Derive an independent 64-bit seed from a tuple such as (seed, update, source).

    Such seeds are far from the small ones that scored runs use.
    """
    return int(np.random.SeedSequence(key).generate_state(1, np.uint64)[0])
