"""Pick nodes far from all labelled ones, to meet classes and clusters that are still unseen."""

import numpy as np

from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.graph import Nodes
from graph_al.features.embedding import normalise_rows

_CHUNK_SIZE = 4096


def farthest_first(
    model: BayesianLinearModel, candidates: Nodes, pending: Nodes, count: int
) -> Nodes:
    """Pick `count` candidates, each least similar to any labelled, pending or picked node."""
    directions = normalise_rows(model.inputs(candidates))
    visited = np.concatenate([model.nodes, pending])
    similarity = np.full(len(candidates), -1, np.float32)  # the largest cosine so far
    for start in range(0, len(visited), _CHUNK_SIZE):
        chunk = normalise_rows(model.inputs(visited[start : start + _CHUNK_SIZE]))
        similarity = np.maximum(similarity, (directions @ chunk.T).max(axis=1))
    picks = []
    for _ in range(count):
        picks.append(int(similarity.argmin()))
        similarity = np.maximum(similarity, directions @ directions[picks[-1]])
        similarity[picks[-1]] = np.inf
    return candidates[picks]
