"""What the baselines share: they keep the answers, and work from all of them anew."""

import copy
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logit

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task

_RAREST = 1e-4  # keeps the logit of a class without answers finite


class RefittedModel(ABC):
    """A `Model` without epochs. Attributes are replaced and never changed, so copies are cheap."""

    def __init__(self, graph: Graph, task: Task) -> None:
        self.graph, self.task = graph, task
        self.nodes: Nodes = np.empty(0, np.int64)
        self.answers: Indicators = np.empty((0, task.num_classes), bool)

    @abstractmethod
    def probabilities(self) -> Floats:
        """(N, C), from the answers so far."""

    @property
    def shares(self) -> Floats:
        """(C,): of the answers that hold each class."""
        return (self.answers.sum(axis=0) / max(len(self.answers), 1)).astype(np.float32)

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self.nodes = np.concatenate([self.nodes, nodes])
        self.answers = np.concatenate([self.answers, answers])
        vars(self).pop("_probabilities", None)

    def train(self, epochs: int) -> Floats:
        return np.empty(0, np.float32)

    def logits(self, nodes: Nodes | None = None) -> Floats:
        rows = self._probabilities if nodes is None else self._probabilities[nodes]
        rows = rows.clip(_RAREST, 1 - _RAREST)
        return (logit(rows) if self.task.multilabel else np.log(rows)).astype(np.float32)

    def representation(self) -> Floats:
        return self.logits()

    def fork(self) -> Self:
        return copy.copy(self)

    @cached_property
    def _probabilities(self) -> Floats:
        return self.probabilities()
