"""The score to beat: one prediction for every node."""

import numpy as np

from graph_al.classifiers.base import ClosedForm
from graph_al.classifiers.refitted import RefittedModel
from graph_al.data.graph import Graph
from graph_al.data.task import Floats, Task
from graph_al.utils.settings import settings


@settings
class Constant(ClosedForm):
    """Gives every node the classes' shares among the answers, whatever the graph.

    So it predicts the commonest class, or the set of labels with the best micro-F1 on the answers.
    """

    def start(self, graph: Graph, task: Task) -> "ConstantModel":
        return ConstantModel(graph, task)


class ConstantModel(RefittedModel):
    def probabilities(self) -> Floats:
        return np.broadcast_to(self.shares, (len(self.graph), self.task.num_classes))
