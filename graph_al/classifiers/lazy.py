"""A classifier that trains only when someone wants its outputs."""

import numpy as np

from graph_al.classifiers.model import Model
from graph_al.classifiers.trainer import AnyClassifier, Trainer
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task, best_f1_cutoff
from graph_al.errors import UserError


class LazyModel:
    """Catches up batch by batch, so its outputs do not depend on who looked when."""

    def __init__(
        self, trainer: Trainer, classifier: AnyClassifier, graph: Graph, task: Task, seed: int
    ) -> None:
        self._trainer, self._task = trainer, task
        self._model = trainer.start(classifier, graph, task, seed)
        self._backlog: list[tuple[Nodes, Indicators]] = []
        self._has_labels = False
        self._warm: Floats | None = None
        self._final: Floats | None = None

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self._backlog.append((nodes, answers))
        self._has_labels = True
        self._warm = self._final = None

    def warm(self) -> Floats:
        """The probabilities after `epochs_per_query` epochs on each batch so far."""
        if self._warm is None:
            self._catch_up()
            self._warm = self._probabilities(self._model)
        return self._warm

    def final(self) -> Floats:
        """The probabilities of a copy that has trained for `final_epochs` more."""
        if not self._has_labels or not self._trainer.final_epochs:
            return self.warm()
        if self._final is None:
            self._catch_up()
            finished = self._model.fork()
            finished.train(self._trainer.final_epochs)
            self._final = self._probabilities(finished)
        return self._final

    def cutoff(self) -> float:
        """The probability above which a label of a multi-label task is predicted."""
        if self._task.multilabel and self._trainer.cutoff == "best_f1":
            return best_f1_cutoff(self.final())
        return 0.5

    def representation(self) -> Floats:
        """The hidden layer that goes with `warm`."""
        self._catch_up()
        return self._model.representation()

    def _catch_up(self) -> None:
        while self._backlog:
            self._model.add(*self._backlog.pop(0))
            self._model.train(self._trainer.epochs_per_query)

    def _probabilities(self, model: Model) -> Floats:
        logits = model.logits()
        if not np.isfinite(logits.max()):
            raise UserError(
                "The classifier's training diverged: its outputs are not finite. Lower "
                "trainer.learning_rate, or scale the features with trainer.feature_norm=l2."
            )
        probabilities = self._task.probabilities(logits)
        probabilities.flags.writeable = False
        return probabilities
