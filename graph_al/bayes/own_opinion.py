"""A second opinion on each node, from its own features alone.

Where neighbours nearly settle the classes, least squares has little left for a node's own features
to explain, and so overlooks the few nodes that differ from those around them.
"""

import numpy as np

from graph_al.bayes.belief import Belief
from graph_al.bayes.trust import Doubles, inverted
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

_PENALTY = 3.0


class OwnOpinion:
    """Ridge regression of a belief's answers.

    Attributes:
        left_out: (n, C): the scores of each answered node from all the others.
    """

    def __init__(self, belief: Belief) -> None:
        self._channels = belief.channels
        rows, targets = self._rows(belief.nodes).astype(np.float64), belief.targets
        weighted = rows * belief.weights[:, None]
        moves = weighted @ inverted(_PENALTY * np.eye(rows.shape[1]) + rows.T @ weighted)
        self._weights = (moves.T @ targets).astype(np.float32)
        leverages = np.einsum("ij,ij->i", moves, rows)[:, None]
        self.left_out: Doubles = (rows @ self._weights - leverages * targets) / (1 - leverages)

    def scores(self, nodes: Nodes) -> Floats:
        return self._rows(nodes) @ self._weights

    def _rows(self, nodes: Nodes) -> Floats:
        own = self._channels.wide_rows(nodes)[:, 0]
        return np.hstack([own, np.ones((len(nodes), 1), own.dtype)], dtype=np.float32)
