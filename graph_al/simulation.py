"""A client of the learner whose answers come from an oracle."""

import time
from collections.abc import Iterator
from dataclasses import field

import numpy as np
from pydantic import NonNegativeInt

from graph_al.classifiers.trainer import AnyClassifier, Trainer
from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.per_class import ClassScores, class_scores
from graph_al.data.splits import Budget, Protocol
from graph_al.learner import ActiveLearner
from graph_al.oracles.base import Oracle
from graph_al.oracles.truth import Truth
from graph_al.settings import settings
from graph_al.strategies.base import Strategy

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

    def test_nodes(self, data: LabelledGraph) -> Nodes:
        return self.protocol.test_nodes(data, self.seed)


class Simulation:
    """One run. `seed` fixes the split and the classifier; strategies see only the learner."""

    def __init__(self, setup: Setup, data: LabelledGraph, strategy: Strategy, seed: int) -> None:
        self._data, self._batch = data, setup.budget.batch
        self.budget = setup.budget.labels(data.task.num_classes)
        test = setup.test_nodes(data)
        self.split = setup.protocol.split(data, test, seed)
        self.scored_nodes = test if setup.protocol.score_on == "test" else self.split.validation
        self._answers = setup.oracle.answers(data, np.random.default_rng([seed, _ORACLE_STREAM]))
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
        )
        self._answer(self.split.initial)

    @property
    def num_labels(self) -> int:
        return len(self.split.initial) + len(self.queried)

    def steps(self) -> Iterator[int]:
        """Query until the budget is spent, yielding the number of labels after each answer."""
        while self.num_labels < self.budget:
            start = time.thread_time()
            asked = self.learner.ask(min(self._batch, self.budget - self.num_labels))
            self.asking_seconds += time.thread_time() - start
            nodes = self._data.graph.positions(asked)
            self._answer(nodes)
            self.queried += nodes.tolist()
            yield self.num_labels

    def run(self) -> "Simulation":
        for _ in self.steps():
            pass
        return self

    def score(self, nodes: Nodes, final: bool = True) -> dict[str, float]:
        probabilities = self.learner.predict_proba(final, self._data.graph.ids(nodes))
        return self._data.task.score(probabilities, self._data.labels[nodes], self.learner.cutoff)

    def report(self) -> dict[str, float]:
        """The scores that a job records."""
        nodes = self.scored_nodes
        probabilities = self.learner.predict_proba(nodes=self._data.graph.ids(nodes))
        task, truth = self._data.task, self._data.labels[nodes]
        error = task.calibration_error(probabilities, truth)
        return {**task.score(probabilities, truth, self.learner.cutoff), "calibration_error": error}

    def report_by_class(self) -> list[ClassScores]:
        nodes = self.scored_nodes
        probabilities = self.learner.predict_proba(nodes=self._data.graph.ids(nodes))
        decided = self._data.task.decide(probabilities, self.learner.cutoff)
        return class_scores(probabilities, decided, self._data.labels[nodes])

    def labels_seen(self) -> Nodes:
        """The nodes whose labels a run has read, once it is scored on its validation nodes."""
        return np.concatenate([self.split.initial, self.split.validation, self.queried]).astype(int)

    def _answer(self, nodes: Nodes) -> None:
        rows = self._answers[nodes]
        answers = rows if self._data.task.multilabel else rows.argmax(axis=1)
        self.learner.tell(self._data.graph.ids(nodes), answers)
