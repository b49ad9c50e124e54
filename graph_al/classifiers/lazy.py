"""A classifier that trains only when someone wants its outputs."""

import numpy as np

from graph_al.classifiers.model import Model
from graph_al.classifiers.trainer import AnyClassifier, Trainer
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task, best_f1_cutoff
from graph_al.errors import UserError

_CUTOFF_NODES = 20_000  # enough to place the cutoff, on a graph of any size


class LazyModel:
    """Catches up batch by batch, so its outputs do not depend on who looked when."""

    def __init__(
        self, trainer: Trainer, classifier: AnyClassifier, graph: Graph, task: Task, seed: int
    ) -> None:
        self._trainer, self._graph, self._task = trainer, graph, task
        self._model = trainer.start(classifier, graph, task, seed)
        self._backlog: list[tuple[Nodes, Indicators]] = []
        self._has_labels = False
        self._warm: Floats | None = None
        self._finished: Model | None = None
        self._cutoff: float | None = None

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self._backlog.append((nodes, answers))
        self._has_labels = True
        self._warm = self._finished = self._cutoff = None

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
            if self._has_labels:
                self._finished.train(self._trainer.final_epochs)
        return self._probabilities(self._finished, nodes)

    def cutoff(self) -> float:
        """The probability above which a label of a multi-label task is predicted."""
        if not self._task.multilabel or self._trainer.cutoff == "half":
            return 0.5
        if self._cutoff is None:
            nodes = self._graph.target_nodes
            if len(nodes) > _CUTOFF_NODES:
                nodes = np.sort(np.random.default_rng(0).choice(nodes, _CUTOFF_NODES, False))
            self._cutoff = best_f1_cutoff(self.final(nodes))
        return self._cutoff

    def representation(self) -> Floats:
        """The hidden layer that goes with `warm`."""
        self._catch_up()
        return self._model.representation()

    def _catch_up(self) -> None:
        while self._backlog:
            self._model.add(*self._backlog.pop(0))
            self._model.train(self._trainer.epochs_per_query)

    def _probabilities(self, model: Model, nodes: Nodes | None) -> Floats:
        logits = model.logits(nodes)
        if not np.isfinite(logits.max(initial=0)):
            raise UserError(
                "The classifier's training diverged: its outputs are not finite. Lower "
                "trainer.learning_rate, or scale the features with trainer.feature_norm=l2."
            )
        return self._task.probabilities(logits)
