"""A classifier that trains only when someone wants its outputs."""

import numpy as np
from numpy.typing import NDArray

from graph_al.classifiers.base import Model, Weighing
from graph_al.classifiers.trainer import AnyClassifier, Trainer
from graph_al.data.decisions import Rule, balanced_rule
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Goal, Indicators, Task, best_f1_cutoff
from graph_al.utils.errors import UserError

_CUTOFF_NODES = 20_000  # enough to place the cutoffs, on a graph of any size


class LazyModel:
    """Catches up batch by batch, so its outputs do not depend on who looked when."""

    def __init__(
        self,
        trainer: Trainer,
        classifier: AnyClassifier,
        graph: Graph,
        task: Task,
        seed: int,
        hints: Floats | None = None,
    ) -> None:
        self._trainer, self._graph, self._task, self._hints = trainer, graph, task, hints
        self._classifier, self._seed = classifier, seed
        self._nodes: Nodes = np.empty(0, np.int64)
        self._answers: Indicators = np.empty((0, task.num_classes), bool)
        self._weights: NDArray[np.float64] | None = None
        self._ends = [0]
        self._restart()
        self._forget_outputs()

    def _forget_outputs(self) -> None:
        self._warm: Floats | None = None
        self._finished: Model | None = None
        self._cutoff: float | None = None
        self._balanced: Rule | None = None

    def hold(
        self,
        nodes: Nodes,
        answers: Indicators,
        weights: NDArray[np.float64] | None,
        ends: list[int],
    ) -> None:
        """Take these as all answers so far, in batches that end at `ends`, after a first 0.

        If an answer that was learned has changed, training starts anew.
        """
        learned = self._ends[self._batches]
        if not np.array_equal(answers[:learned], self._answers[:learned]):
            self._restart()
        self._nodes, self._answers, self._weights, self._ends = nodes, answers, weights, [*ends]
        self._forget_outputs()

    def warm(self) -> Floats:
        """The probabilities after `epochs_per_query` epochs on each batch so far."""
        if self._warm is None:
            self._catch_up()
            self._warm = self._probabilities(self._model, None)
            self._warm.flags.writeable = False
        return self._warm

    def final(self, nodes: Nodes | None = None) -> Floats:
        """For these nodes or all, the probabilities of a copy trained for `final_epochs` more."""
        if self._finished is None:
            self._catch_up()
            self._finished = self._model.fork()
            if len(self._nodes):
                self._finished.train(self._trainer.final_epochs)
        return self._probabilities(self._finished, nodes)

    def cutoff(self) -> float:
        """The probability above which a label of a multi-label task is predicted, for micro-F1."""
        if not self._task.multilabel or self._trainer.cutoff == "half":
            return 0.5
        if self._cutoff is None:
            self._cutoff = best_f1_cutoff(self.final(_few_of(self._graph.target_nodes)))
        return self._cutoff

    def rule(self, goal: Goal) -> Rule:
        """How to decide the nodes that have no answer."""
        if goal == "accuracy":
            return Rule.plain(self._task, self.cutoff())
        if self._balanced is None:
            targets = self._graph.target_nodes
            nodes = _few_of(targets[~np.isin(targets, self._nodes)])
            self._balanced = balanced_rule(self._task, self.final(nodes if len(nodes) else targets))
        return self._balanced

    def representation(self) -> Floats:
        """The hidden layer that goes with `warm`."""
        self._catch_up()
        return self._model.representation()

    def _restart(self) -> None:
        self._model = self._trainer.start(self._classifier, self._graph, self._task, self._seed)
        self._batches = 0

    def _catch_up(self) -> None:
        while self._batches + 1 < len(self._ends):
            batch = slice(*self._ends[self._batches : self._batches + 2])
            self._batches += 1
            self._model.add(self._nodes[batch], self._answers[batch])
            self._model.train(self._trainer.epochs_per_query)
        if isinstance(self._model, Weighing):
            self._model.weigh(self._weights, self._hints)

    def _probabilities(self, model: Model, nodes: Nodes | None) -> Floats:
        logits = model.logits(nodes)
        if not np.isfinite(logits.max(initial=0)):
            raise UserError(
                "The classifier's training diverged: its outputs are not finite. Lower "
                "trainer.learning_rate, or scale the features with trainer.feature_norm=l2."
            )
        return self._task.probabilities(logits)


def _few_of(nodes: Nodes) -> Nodes:
    if len(nodes) <= _CUTOFF_NODES:
        return nodes
    return np.sort(np.random.default_rng(0).choice(nodes, _CUTOFF_NODES, False))
