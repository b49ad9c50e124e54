"""A project's labels in an `ActiveLearner`, and its predictions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from graph_al.bayes.channels import Channels
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.label.classes import Classes
from graph_al.label.history import Labels
from graph_al.label.prepared import graph_of, restricted
from graph_al.learner import ActiveLearner


class Predictions(NamedTuple):
    classes: Classes
    probabilities: Floats  # (n, C)
    decided: Indicators  # (n, C)

    def take(self, rows: Sequence[int] | Nodes) -> "Predictions":
        return Predictions(self.classes, self.probabilities[rows], self.decided[rows])

    def answers(self) -> list[tuple[str, ...]]:
        names = self.classes.names
        if not self.classes.multilabel:
            single = [(name,) for name in names]
            return [single[column] for column in self.decided.argmax(axis=1).tolist()]
        return [tuple(names[column] for column in row.nonzero()[0]) for row in self.decided]

    def agreement(self, decided: Indicators) -> Floats:
        """(n,): the chance that each decision is right; with several labels, its expected F1."""
        sizes = decided.sum(axis=1) + self.probabilities.sum(axis=1)
        expected = 2 * np.einsum("ij,ij->i", self.probabilities, decided) / sizes
        # Saying that a node has no label is right only if it has none.
        none = ~decided.any(axis=1)
        expected[none] = np.prod(1 - self.probabilities[none], axis=1)
        return expected

    @property
    def confidence(self) -> Floats:
        return self.agreement(self.decided)


class Model:
    def __init__(self, channels: Channels, classes: Classes) -> None:
        self.channels, self.classes = channels, classes
        self.size = channels.vectors.shape[1]
        self._graph = graph_of(channels)
        # A project may start with fewer than two classes; those not yet named get stand-ins.
        self._known = [*classes.names, *range(2 - len(classes.names))]

    def learner(
        self, labels: Labels, seed: int = 0, pool: Iterable[int] | None = None
    ) -> ActiveLearner:
        multilabel = self.classes.multilabel
        learner = ActiveLearner(
            self._graph, self._known, seed=seed, multilabel=multilabel, pool=pool
        )
        learner.tell(labels, [own if multilabel else own[0] for own in labels.values()])
        return learner

    def predict(self, labels: Labels) -> Predictions:
        """What the model makes of every node, the labelled ones too."""
        learner, count = self.learner(labels), len(self.classes.names)
        probabilities = learner.predict_proba()[:, :count]
        decided = Task(count, self.classes.multilabel).decide(probabilities, learner.cutoff)
        return Predictions(self.classes, probabilities, decided)

    def on(self, nodes: Nodes) -> "Model":
        """The same model, with `nodes[i]` as its node i and no others."""
        return Model(restricted(self.channels, nodes), self.classes)

    def indicators(self, answers: Iterable[tuple[str, ...]]) -> Indicators:
        columns = {name: column for column, name in enumerate(self.classes.names)}
        rows = list(answers)
        marks = np.zeros((len(rows), len(columns)), bool)
        for row, answer in zip(marks, rows, strict=True):
            row[[columns[name] for name in answer]] = True
        return marks
