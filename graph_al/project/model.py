"""A project's labels in an `ActiveLearner`, and its predictions."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators
from graph_al.ingest.classes import Classes
from graph_al.learner import ActiveLearner
from graph_al.project.state import Labels
from graph_al.project.votes import Vote

_RULING = 0  # as an annotator; no name is a number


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

    def macro_f1(self, decided: Indicators) -> float:
        """Of these decisions, as the probabilities expect it."""
        hits = np.einsum("ij,ij->j", self.probabilities, decided, dtype=np.float64)
        sizes = decided.sum(axis=0) + self.probabilities.sum(axis=0, dtype=np.float64)
        return float(np.mean(2 * hits / np.maximum(sizes, 1)))

    @property
    def confidence(self) -> Floats:
        return self.agreement(self.decided)


class Model:
    """`signed` holds the answers that count for each node, with who gave them."""

    def __init__(
        self,
        graph: Graph,
        classes: Classes,
        components: dict[str, Any],
        signed: dict[int, list[Vote]] | None = None,
    ) -> None:
        self.graph, self.classes, self._components = graph, classes, components
        self.signed = signed or {}
        # A project may start with fewer than two classes; those not yet named get stand-ins.
        self._known = [*classes.names, *range(2 - len(classes.names))]

    def learner(self, labels: Labels | dict[int, list[Vote]], **options: Any) -> ActiveLearner:
        """It is told the votes behind a label, unless that is one that no longer counts."""
        multilabel = self.classes.multilabel
        settings: dict[str, Any] = (
            self._components | {"multilabel": multilabel, "trusted": [_RULING]} | options
        )
        learner = ActiveLearner(self.graph, self._known, **settings)
        rows = [
            (node, answer if multilabel else answer[0], name)
            for node, label in labels.items()
            for answer, name in self._voices(node, label)
        ]
        if rows:
            nodes, answers, names = zip(*rows, strict=True)
            learner.tell(nodes, answers, annotator=names)
        return learner

    def predict(self, labels: Labels | ActiveLearner, nodes: Nodes) -> Predictions:
        """What the model makes of these nodes, be they labelled or not."""
        learner = labels if isinstance(labels, ActiveLearner) else self.learner(labels)
        probabilities, count = learner.predict_proba(nodes=nodes), len(self.classes.names)
        decided = learner.decide(probabilities)[:, :count]
        if count == 1 and not self.classes.multilabel:
            decided[:] = True
        return Predictions(self.classes, probabilities[:, :count], decided)

    def _voices(self, node: int, label: Any) -> list[tuple[Any, Hashable]]:
        """Answers with their annotators, those without a name first."""
        votes = self.signed.get(node, [])
        if label is not votes and all(vote.answer != label for vote in votes):
            return [(label, None)]
        named = ((own.answer, _RULING if own.is_ruling else own.annotator or None) for own in votes)
        return sorted(named, key=lambda voice: voice[1] is not None)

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
