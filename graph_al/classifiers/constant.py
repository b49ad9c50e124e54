"""The score to beat: one prediction for every node."""

import copy
from typing import Self

import numpy as np
from scipy.special import logit

from graph_al.classifiers.model import ClosedForm
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.settings import settings

_RAREST = 1e-4  # keeps the logit of a class without answers finite


@settings
class Constant(ClosedForm):
    """Gives every node the classes' shares among the answers, whatever the graph.

    So it predicts the commonest class, or the set of labels with the best micro-F1 on the answers.
    """

    def start(self, graph: Graph, task: Task) -> "ConstantModel":
        return ConstantModel(len(graph), task)


class ConstantModel:
    def __init__(self, num_nodes: int, task: Task) -> None:
        self._num_nodes, self._task = num_nodes, task
        self._answers: Indicators = np.empty((0, task.num_classes), bool)

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self._answers = np.concatenate([self._answers, answers])

    def train(self, epochs: int) -> Floats:
        return np.empty(0, np.float32)

    def logits(self, nodes: Nodes | None = None) -> Floats:
        shares = self._answers.sum(axis=0) / max(len(self._answers), 1)
        shares = shares.clip(_RAREST, 1 - _RAREST)
        row = logit(shares) if self._task.multilabel else np.log(shares)
        return np.tile(
            row.astype(np.float32), (self._num_nodes if nodes is None else len(nodes), 1)
        )

    def representation(self) -> Floats:
        return self.logits()

    def fork(self) -> Self:
        return copy.copy(self)
