"""A client of the learner whose answers come from an oracle."""

import time
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import NonNegativeInt

from graph_al.classifiers.trainer import AnyClassifier, Trainer
from graph_al.data.class_scores import ClassScores, class_scores
from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.splits import Budget, Protocol
from graph_al.data.task import Floats, Goal, Indicators
from graph_al.learner import ActiveLearner
from graph_al.simulation.oracles.base import Oracle
from graph_al.simulation.oracles.truth import Truth
from graph_al.strategies.base import Strategy, View
from graph_al.utils.errors import unknown
from graph_al.utils.settings import settings

_ORACLE_STREAM = 104


@settings
class Setup:
    """What all runs of a job share, whatever the strategy. `seed` draws the test nodes."""

    classifier: AnyClassifier
    trainer: Trainer
    budget: Budget
    protocol: Protocol
    seed: NonNegativeInt
    oracle: Oracle = field(default_factory=Truth)
    goal: Goal = "accuracy"
    find: str | int | None = None  # a class to search for, in place of the strategy's picks

    def test_nodes(self, data: LabelledGraph) -> Nodes:
        return self.protocol.test_nodes(data, self.seed)

    def sought_column(self, data: LabelledGraph) -> int | None:
        names = data.class_names or [str(own) for own in range(data.task.num_classes)]
        if self.find is not None and str(self.find) not in names:
            raise unknown("class to find", str(self.find), names)
        return None if self.find is None else names.index(str(self.find))


class Simulation:
    """One run. `seed` fixes the split and the classifier; strategies see only the learner."""

    def __init__(self, setup: Setup, data: LabelledGraph, strategy: Strategy, seed: int) -> None:
        self._data, self._batch = data, setup.budget.batch
        self.budget = setup.budget.labels(data.task.num_classes)
        test = setup.test_nodes(data)
        self.split = setup.protocol.split(data, test, seed)
        self._scored = {"test": test, "validation": self.split.validation}.get(
            setup.protocol.score_on
        )
        self._panel = setup.oracle.panel(data, np.random.default_rng([seed, _ORACLE_STREAM]))
        self._sought = setup.sought_column(data)
        self.queried: list[int] = []
        self.asking_seconds = 0.0  # of this thread's processor time, so other runs do not add to it
        pool = np.zeros(len(data.graph), bool)
        pool[self.split.pool] = True
        self.learner = ActiveLearner(
            data.graph,
            range(data.task.num_classes),
            strategy,
            seed,
            classifier=setup.classifier,
            trainer=setup.trainer,
            multilabel=data.task.multilabel,
            pool=pool,
            budget=self.budget,
            goal=setup.goal,
            hints=data.hints,
        )
        self._answer(self.split.initial)

    @property
    def num_labels(self) -> int:
        return len(self.split.initial) + len(self.queried)

    @property
    def scored_nodes(self) -> Nodes:
        if self._scored is not None:
            return self._scored
        is_open = self._data.answerable
        is_open[[*self.split.initial, *self.queried]] = False
        return np.flatnonzero(is_open)

    def ask(self) -> Nodes:
        """The next batch, which stays the same until `steps` answers it."""
        start = time.thread_time()
        count = min(self._batch, self.budget - self.num_labels)
        asked = self.learner.ask(count, find=self._sought, again=self._panel.answers_again)
        self.asking_seconds += time.thread_time() - start
        return self._data.graph.positions(asked)

    def steps(self) -> Iterator[int]:
        """Query until the budget is spent, yielding the number of labels after each answer."""
        while self.num_labels < self.budget:
            nodes = self.ask()
            self._answer(nodes)
            self.queried += nodes.tolist()
            yield self.num_labels

    def run(self) -> "Simulation":
        for _ in self.steps():
            pass
        return self

    def score(self, nodes: Nodes, final: bool = True) -> dict[str, float]:
        _, decided, truth = self._outcome(nodes, final)
        return self._data.task.f1_scores(decided, truth)

    def report(self) -> dict[str, float]:
        """The scores that a job records."""
        task, (probabilities, decided, truth) = self._data.task, self._outcome(self.scored_nodes)
        error = task.calibration_error(probabilities, truth)
        return {**task.f1_scores(decided, truth), "calibration_error": error}

    def report_by_class(self) -> list[ClassScores]:
        return class_scores(*self._outcome(self.scored_nodes))

    def reliabilities(self) -> dict[str, float]:
        return (
            {} if None in self._panel.names else dict(sorted(self.learner.reliabilities().items()))
        )

    def _outcome(self, nodes: Nodes, final: bool = True) -> tuple[Floats, Indicators, Indicators]:
        probabilities = self.learner.predict_proba(final, self._ids(nodes))
        return probabilities, self.learner.decide(probabilities), self._data.labels[nodes]

    def _ids(self, nodes: Nodes) -> Iterable[Hashable]:
        graph = self._data.graph
        return nodes if isinstance(graph.node_ids, range) else graph.ids(nodes)

    def labels_seen(self) -> Nodes:
        """The nodes whose labels a run has read, once it is scored on its validation nodes."""
        return np.concatenate([self.split.initial, self.split.validation, self.queried]).astype(int)

    def _answer(self, nodes: Nodes) -> None:
        rows, names = self._panel.answer(nodes)
        answers = rows if self._data.task.multilabel else rows.argmax(axis=1)
        self.learner.tell(self._data.graph.ids(nodes), answers, annotator=names)


def replay(setup: Setup, data: LabelledGraph, queried: Nodes, seed: int) -> Simulation:
    """A simulation that will make a finished run's picks again."""
    fresh = dict.fromkeys(queried.tolist())  # the learner itself asks for the others again
    return Simulation(replace(setup, find=None), data, _Replay(iter(fresh)), seed)


@dataclass(frozen=True)
class _Replay(Strategy):
    picks: Iterator[int]

    def select(self, view: View, count: int) -> Nodes:
        return np.fromiter(self.picks, np.int64, count)
