"""A baseline that reads no features: the answers, spread along the edges (Zhou et al. 2004)."""

import numpy as np
from pydantic import PositiveInt

from graph_al.classifiers.base import ClosedForm
from graph_al.classifiers.refitted import RefittedModel
from graph_al.data.graph import Graph
from graph_al.data.task import Floats, Task
from graph_al.features.embedding import propagate
from graph_al.utils.settings import Fraction, settings


@settings
class Propagation(ClosedForm):
    """Takes `steps` of Z ← (1 − restart) Â Z + restart Y.

    A node's probabilities are the classes' shares of what reaches it. One that no answer reaches
    gets their shares among all answers.
    """

    restart: Fraction
    steps: PositiveInt

    def start(self, graph: Graph, task: Task) -> "PropagationModel":
        return PropagationModel(graph, task, self)


class PropagationModel(RefittedModel):
    def __init__(self, graph: Graph, task: Task, settings: Propagation) -> None:
        super().__init__(graph, task)
        self._settings = settings

    def probabilities(self) -> Floats:
        seeds = np.zeros((len(self.graph), self.task.num_classes + 1), np.float32)
        seeds[self.nodes] = np.column_stack([self.answers, np.ones(len(self.nodes))])
        spread = propagate(self.graph, seeds, self._settings.restart, self._settings.steps)
        classes, total = spread[:, :-1], spread[:, -1:]
        unreached = np.tile(self.shares, (len(self.graph), 1))
        return np.divide(classes, total, out=unreached, where=total > 0)
