"""Picks that go where no answer has been, to meet classes and pockets that are still unknown."""

import numpy as np

from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.graph import Nodes
from graph_al.features.embedding import normalise_rows

_ROWS_AT_ONCE = 4096


def farthest(belief: BayesianLinearModel, candidates: Nodes, asked: Nodes, count: int) -> Nodes:
    """Each is the least like any node that was answered, `asked` or picked before it."""
    directions = normalise_rows(belief.vectors(candidates))
    visited = np.concatenate([belief.nodes, asked])
    likeness = np.full(len(candidates), -1, np.float32)
    for first in range(0, len(visited), _ROWS_AT_ONCE):
        known = normalise_rows(belief.vectors(visited[first : first + _ROWS_AT_ONCE]))
        likeness = np.maximum(likeness, (directions @ known.T).max(axis=1))
    picks = []
    for _ in range(count):
        picks.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, directions @ directions[picks[-1]])
        likeness[picks[-1]] = np.inf
    return candidates[picks]
