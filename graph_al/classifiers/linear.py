"""A baseline that keeps learning: logistic regression on a node's features and those around it."""

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from graph_al.classifiers.base import ClosedForm
from graph_al.classifiers.refitted import RefittedModel
from graph_al.data.graph import Graph
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats, Task
from graph_al.features.embedding import normalise_rows, propagate, reduced_features
from graph_al.utils.settings import settings

_MOST_ROUNDS = 1000


@settings
class Linear(ClosedForm):
    """Reads X, ÂX and diffused X side by side, each at unit length, with X the reduced features."""

    inverse_penalty: PositiveFloat

    def start(self, graph: Graph, task: Task) -> "LinearModel":
        return LinearModel(graph, task, self.inverse_penalty)


class LinearModel(RefittedModel):
    def __init__(self, graph: Graph, task: Task, inverse_penalty: float) -> None:
        super().__init__(graph, task)
        self._inverse_penalty = inverse_penalty

    def probabilities(self) -> Floats:
        """Where all answers agree there is nothing to fit, and every node gets that answer."""
        found = np.tile(self.shares, (len(self.graph), 1))
        disputed = np.flatnonzero(self.answers.any(axis=0) & ~self.answers.all(axis=0))
        if self.task.multilabel:
            for label in disputed:
                found[:, label] = self._fitted(self.answers[:, label])[:, 1]
        elif len(disputed):
            found[:, disputed] = self._fitted(self.answers.argmax(axis=1))
        return found

    def representation(self) -> Floats:
        return _inputs(self.graph)

    def _fitted(self, targets: NDArray[np.generic]) -> Floats:
        from sklearn.linear_model import LogisticRegression

        inputs = self.representation()
        regression = LogisticRegression(C=self._inverse_penalty, max_iter=_MOST_ROUNDS)
        return regression.fit(inputs[self.nodes], targets).predict_proba(inputs)


@cached_per_graph
def _inputs(graph: Graph) -> Floats:
    own = reduced_features(graph)
    parts = own, graph.propagation @ own, propagate(graph, own, restart=0.1, steps=10)
    return np.hstack([normalise_rows(part) for part in parts])
