"""Run the learner's ask/tell loop with answers from an oracle, and score the result."""

import time
import weakref
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import NonNegativeInt

from graph_al.classifiers.forms import AnyClassifier, classifier_form
from graph_al.classifiers.stopping import EarlyStopping
from graph_al.classifiers.trainer import Trainer
from graph_al.data.class_scores import ClassScores, score_classes
from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.splits import Budget, EvaluationProtocol
from graph_al.data.task import Floats, Goal, Indicators
from graph_al.learner import ActiveLearner
from graph_al.simulation.oracles.base import Oracle
from graph_al.simulation.oracles.truth import Truth
from graph_al.strategies.base import Strategy, View
from graph_al.utils.errors import UserError, unknown_name
from graph_al.utils.settings import settings

_ORACLE_STREAM = 104  # separates the oracle's random numbers from others of the same seed


@settings
class Setup:
    """Holds the experimental setup that all runs of a job share, whatever the strategy.

    Attributes:
        classifier: the classifier that is trained and scored.
        trainer: how the classifier is trained.
        budget: how many labels a run gets, and how many at a time.
        protocol: how the nodes are split, and which of them are scored.
        seed: the job's seed, which draws the test nodes. Each run has a separate seed.
        oracle: who answers the queries.
        goal: "accuracy", or "balanced" for macro-F1.
        find: a class to search for, in place of the strategy's picks.
    """

    classifier: AnyClassifier
    trainer: Trainer
    budget: Budget
    protocol: EvaluationProtocol
    seed: NonNegativeInt
    oracle: Oracle = field(default_factory=Truth)
    goal: Goal = "accuracy"
    find: str | int | None = None

    @property
    def stops_early(self) -> bool:
        """Return whether validation labels choose how long the classifier trains."""
        is_set = bool(self.trainer.patience or self.protocol.early_stopping)
        return is_set and classifier_form(self.classifier) == "network"

    def build_stopping(self, data: LabelledGraph, validation: Nodes) -> EarlyStopping | None:
        """Return the rule for early stopping, or None if the setup does not stop early.

        Raises:
            UserError: if it stops early, and `validation` is empty.
        """
        if not self.stops_early:
            return None
        trainer, lengths = self.trainer, self.protocol.early_stopping
        if not len(validation):
            setting = "trainer.patience" if trainer.patience else "protocol.early_stopping"
            raise UserError(f"{setting} needs validation labels, and {data.name} has none.")
        decisions = self.goal, trainer.cutoff == "best_f1"
        labels = data.labels[validation]
        return EarlyStopping(validation, labels, lengths, trainer.patience, *decisions)

    def test_nodes(self, data: LabelledGraph) -> Nodes:
        """Return the test nodes, which are the same in every run."""
        return self.protocol.test_nodes(data, self.seed)

    def find_class_index(self, data: LabelledGraph) -> int | None:
        """Return the index of the class that `find` names, or None if `find` is not set.

        Raises:
            UserError: if the dataset has no such class.
        """
        names = data.class_names or [str(i) for i in range(data.task.num_classes)]
        if self.find is not None and str(self.find) not in names:
            raise unknown_name("class to find", str(self.find), names)
        return None if self.find is None else names.index(str(self.find))


class Simulation:
    """Simulates one run of active learning. The strategy sees only the learner's labels.

    Args:
        setup: the job's experimental setup.
        data: the graph with its true labels.
        strategy: the query strategy.
        seed: fixes the split, the oracle's answers, and the learner's random numbers.

    Attributes:
        learner: the `ActiveLearner`, which starts with the split's initial labels.
        budget: the total number of labels, the initial ones included.
        split: the run's initial, pool and validation nodes.
        queried: the picks so far, in order. A node that was asked for again is repeated.
        asking_seconds: the time spent in `ask`.
    """

    def __init__(self, setup: Setup, data: LabelledGraph, strategy: Strategy, seed: int) -> None:
        self._data, self._batch = data, setup.budget.batch
        self.budget = setup.budget.labels(data.task.num_classes)
        test = setup.test_nodes(data)
        self.split = setup.protocol.split(data, test, seed)
        self._scored = {"test": test, "validation": self.split.validation}.get(
            setup.protocol.score_on
        )
        self._team = setup.oracle.team(data, np.random.default_rng([seed, _ORACLE_STREAM]))
        if not isinstance(setup.oracle, Truth):  # a short run would notice the time
            self._team.check(data, setup.oracle)
        self._find = setup.find_class_index(data)
        self.queried: list[int] = []
        self.asking_seconds = 0.0  # this thread's CPU time, so other runs do not add to it
        pool = np.zeros(len(data.graph), bool)
        pool[self.split.pool] = True
        # The learner gets a weak reference, so that no view that it makes holds validation labels.
        self._stopping = setup.build_stopping(data, self.split.validation)
        stopping = self._stopping and weakref.proxy(self._stopping)
        self.learner = ActiveLearner(
            data.graph,
            range(data.task.num_classes),
            strategy,
            seed,
            classifier=setup.classifier,
            trainer=replace(setup.trainer, stopping=stopping) if stopping else setup.trainer,
            multilabel=data.task.multilabel,
            pool=pool,
            budget=self.budget,
            goal=setup.goal,
            hints=data.hints,
        )
        self._answer(self.split.initial)

    @property
    def num_labels(self) -> int:
        """Return how much of the budget is spent."""
        return len(self.split.initial) + len(self.queried)

    @property
    def scored_nodes(self) -> Nodes:
        """Return the nodes that `protocol.score_on` names: the test, validation or open nodes.

        An open node counts only if its true label is known.
        """
        if self._scored is not None:
            return self._scored
        is_open = self._data.has_label  # a new array
        is_open[[*self.split.initial, *self.queried]] = False
        return np.flatnonzero(is_open)

    def ask(self) -> Nodes:
        """Return the next batch's nodes. They stay the same until `steps` has them answered."""
        start = time.thread_time()
        count = min(self._batch, self.budget - self.num_labels)
        asked = self.learner.ask(count, find=self._find, again=self._team.ask_again)
        self.asking_seconds += time.thread_time() - start
        return self._data.graph.positions(asked)

    def steps(self) -> Iterator[int]:
        """Query until the budget is spent, yielding the number of labels after each batch."""
        while self.num_labels < self.budget:
            nodes = self.ask()
            self._answer(nodes)
            self.queried += nodes.tolist()
            yield self.num_labels

    def run(self) -> "Simulation":
        """Spend the rest of the budget, and return this simulation."""
        for _ in self.steps():
            pass
        return self

    def score(self, nodes: Nodes, final: bool = True) -> dict[str, float]:
        """Return the classifier's micro- and macro-F1 on `nodes`.

        Args:
            final: whether to score a copy that is trained for `trainer.final_epochs` more epochs.
                Otherwise the classifier is scored as it stands between queries.
        """
        _, decided, truth = self._predict(nodes, final)
        return self._data.task.f1_scores(decided, truth)

    def evaluate(self) -> dict[str, float]:
        """Return the scores that a job records: F1 and calibration error on `scored_nodes`."""
        task, (probabilities, decided, truth) = self._data.task, self._predict(self.scored_nodes)
        error = task.calibration_error(probabilities, truth)
        return {**task.f1_scores(decided, truth), "calibration_error": error}

    def evaluate_by_class(self) -> list[ClassScores]:
        """Return each class's scores on `scored_nodes`."""
        return score_classes(*self._predict(self.scored_nodes))

    def reliabilities(self) -> dict[str, float]:
        """Return each annotator's estimated reliability. An anonymous oracle gives no entry."""
        named = None not in self._team.names
        return dict(sorted(self.learner.reliabilities().items())) if named else {}

    def _predict(self, nodes: Nodes, final: bool = True) -> tuple[Floats, Indicators, Indicators]:
        """Return the probabilities, the predicted labels and the true labels of `nodes`."""
        probabilities = self.learner.predict_proba(final, self._ids(nodes))
        return probabilities, self.learner.decide(probabilities), self._data.labels[nodes]

    def _ids(self, nodes: Nodes) -> Iterable[Hashable]:
        graph = self._data.graph
        return nodes if isinstance(graph.node_ids, range) else graph.ids(nodes)

    def nodes_seen(self) -> Nodes:
        """Return the nodes whose labels the run has read: initial, validation and queried ones."""
        return np.concatenate([self.split.initial, self.split.validation, self.queried]).astype(int)

    def _answer(self, nodes: Nodes) -> None:
        """Tell the learner the oracle's answers for `nodes`."""
        rows, names = self._team.answer(nodes)
        answers = rows.astype(bool) if ((rows == 0) | (rows == 1)).all() else rows
        self.learner.tell(self._data.graph.ids(nodes), answers, annotator=names)


def replay(setup: Setup, data: LabelledGraph, queried: Nodes, seed: int) -> Simulation:
    """Return a new simulation that will repeat a finished run's picks, `queried`."""
    distinct = dict.fromkeys(queried.tolist())  # repeats are the learner's doing, and will recur
    return Simulation(replace(setup, find=None), data, _Replay(iter(distinct)), seed)


@dataclass(frozen=True)
class _Replay(Strategy):
    """Hands out recorded picks in order."""

    picks: Iterator[int]

    def select(self, view: View, count: int) -> Nodes:
        return np.fromiter(self.picks, np.int64, count)
