"""The Bayesian model of `graph_al.bayes` as a classifier, in closed form."""

import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from graph_al.bayes.calibration import Calibrated
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.classifiers.base import ClosedForm, Weighing
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.utils.settings import settings


@settings
class Diffusion(ClosedForm):
    directions: PositiveInt

    def start(self, graph: Graph, task: Task) -> "DiffusionModel":
        return DiffusionModel(BayesianLinearModel.on(graph, task, self.directions))


class DiffusionModel(Weighing):
    def __init__(self, belief: BayesianLinearModel) -> None:
        self._told = self._belief = belief  # without weights and hints, and with them
        self._fitted: Calibrated | None = None

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self._told = self._belief = copy.copy(self._told)
        self._told.add(nodes, answers)
        self._fitted = None

    def weigh(self, weights: NDArray[np.float64] | None, hints: Floats | None) -> None:
        if weights is None and hints is None:
            return
        told, self._fitted = self._told, None
        self._belief = copy.copy(told)
        self._belief.hints = hints
        self._belief.hold(told.nodes, told.answers, weights)

    def train(self, epochs: int) -> Floats:
        return np.empty(0, np.float32)

    def logits(self, nodes: Nodes | None = None) -> Floats:
        self._fitted = self._fitted or Calibrated(self._belief)
        return self._fitted.logits(self._all_nodes if nodes is None else nodes)

    def representation(self) -> Floats:
        return self._belief.vectors(self._all_nodes)

    def fork(self) -> Self:
        return copy.copy(self)

    @property
    def _all_nodes(self) -> Nodes:
        return np.arange(len(self._belief.channels))
