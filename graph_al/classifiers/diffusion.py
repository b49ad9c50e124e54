"""A classifier for few labels: the Bayesian model of `graph_al.bayes`, in closed form."""

import copy
from typing import Self

import numpy as np
from pydantic import PositiveInt

from graph_al.bayes.belief import Belief
from graph_al.bayes.calibration import calibrated_logits
from graph_al.classifiers.model import ClosedForm
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.settings import settings


@settings
class Diffusion(ClosedForm):
    directions: PositiveInt

    def start(self, graph: Graph, task: Task) -> "DiffusionModel":
        return DiffusionModel(Belief.on(graph, task, self.directions))


class DiffusionModel:
    def __init__(self, belief: Belief) -> None:
        self._belief = belief

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self._belief.add(nodes, answers)

    def train(self, epochs: int) -> Floats:
        return np.empty(0, np.float32)

    def logits(self, nodes: Nodes | None = None) -> Floats:
        return calibrated_logits(self._belief, self._all_nodes if nodes is None else nodes)

    def representation(self) -> Floats:
        return self._belief.vectors(self._all_nodes)

    def fork(self) -> Self:
        return type(self)(copy.copy(self._belief))

    @property
    def _all_nodes(self) -> Nodes:
        return np.arange(len(self._belief.channels))
