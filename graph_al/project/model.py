"""A project's labels in an `ActiveLearner`, and its predictions."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.ingest.classes import Classes
from graph_al.learner import ActiveLearner
from graph_al.project.state import Labels


class Predictions(NamedTuple):
    classes: Classes
    probabilities: Floats  # (n, C)
    decided: Indicators  # (n, C)

    def answers(self) -> list[tuple[str, ...]]:
        names = self.classes.names
        if not self.classes.multilabel:
            single = [(name,) for name in names]
            return [single[column] for column in self.decided.argmax(axis=1).tolist()]
        return [tuple(names[column] for column in row.nonzero()[0]) for row in self.decided]

    def agreement(self, decided: Indicators) -> Floats:
        """(n,): the chance that each decision is right; with several labels, its expected F1."""
        sizes = decided.sum(axis=1) + self.probabilities.sum(axis=1)
        expected = 2 * np.einsum("ij,ij->i", self.probabilities, decided) / np.maximum(sizes, 1)
        # Saying that a node has no label is right only if it has none.
        none = ~decided.any(axis=1)
        expected[none] = np.prod(1 - self.probabilities[none], axis=1)
        return expected

    @property
    def confidence(self) -> Floats:
        return self.agreement(self.decided)


class Model:
    def __init__(self, graph: Graph, classes: Classes, components: dict[str, Any]) -> None:
        self.graph, self.classes, self._components = graph, classes, components
        # A project may start with fewer than two classes; those not yet named get stand-ins.
        self._known = [*classes.names, *range(2 - len(classes.names))]

    def learner(self, labels: Labels, **options: Any) -> ActiveLearner:
        multilabel = self.classes.multilabel
        learner = ActiveLearner(
            self.graph, self._known, multilabel=multilabel, **self._components, **options
        )
        learner.tell(labels, [own if multilabel else own[0] for own in labels.values()])
        return learner

    def predict(self, labels: Labels, nodes: Nodes) -> Predictions:
        """What the model makes of these nodes, be they labelled or not."""
        learner, count = self.learner(labels), len(self.classes.names)
        probabilities = learner.predict_proba(nodes=nodes)[:, :count]
        decided = Task(count, self.classes.multilabel).decide(probabilities, learner.cutoff)
        return Predictions(self.classes, probabilities, decided)

    def open_mask(self, answered: Iterable[int]) -> NDArray[np.bool_]:
        is_open = np.zeros(len(self.graph), bool)
        is_open[self.graph.target_nodes] = True
        is_open[list(answered)] = False
        return is_open

    def indicators(self, answers: Iterable[tuple[str, ...]]) -> Indicators:
        columns = {name: column for column, name in enumerate(self.classes.names)}
        rows = list(answers)
        marks = np.zeros((len(rows), len(columns)), bool)
        for row, answer in zip(marks, rows, strict=True):
            row[[columns[name] for name in answer]] = True
        return marks
