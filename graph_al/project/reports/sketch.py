"""Lays out a sample of the graph in two dimensions, with similar nodes near each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from graph_al.bayes.linear_model import width_factor_for
from graph_al.features.channel_cache import channels_of
from graph_al.project.state import ProjectState
from graph_al.utils.errors import UserError

_MAX_OPEN_NODES, _MAX_LABELLED_NODES, _MAX_EDGES = 1_200, 300, 3_000


@dataclass(frozen=True)
class Dot:
    """Describes one node of the two-dimensional map.

    Attributes:
        node: the user's id.
        x, y: its coordinates, from 0 to 100.
        classes: its label if it has one, and otherwise its predicted classes.
        given: whether `classes` is a label, and not a prediction.
    """

    node: Any
    x: float
    y: float
    classes: tuple[str, ...]
    given: bool


@dataclass(frozen=True)
class Sketch:
    """Holds a map of a sample of the nodes, with a sample of the edges between them as `lines`."""

    dots: list[Dot]
    lines: list[tuple[Dot, Dot]]


def build_sketch(state: ProjectState) -> Sketch:
    """Map random open nodes and the latest labelled ones, by t-SNE of their channels.

    The nodes that an audit waits for are left out, as the map shows predictions.

    Raises:
        UserError: if nothing can be predicted yet.
    """
    if not state.can_predict:
        raise UserError("There is nothing to draw yet. Add labels first.")
    model, version, labels, rng = state.model, state.version, state.labels, np.random.default_rng(0)
    is_shown = model.open_mask([*state.votes, *state.blind_nodes.values()])
    sample = rng.permutation(np.flatnonzero(is_shown))[:_MAX_OPEN_NODES]
    labelled = list(labels)[-_MAX_LABELLED_NODES:]
    answers = model.predict(state.build_learner(), sample).answers() + [
        labels[node] for node in labelled
    ]
    nodes = np.append(sample, np.array(labelled, int))
    channels = channels_of(model.graph, width_factor_for(len(model.classes.names)))
    points = _embed(channels.rows(nodes)).tolist()
    dots = [
        Dot(version.to_user_id(version.index.name_at(node)), x, y, answer, node in labels)
        for node, answer, (x, y) in zip(nodes.tolist(), answers, points, strict=True)
    ]
    ends = np.column_stack(channels.adjacency_rows(nodes)[:, nodes].nonzero())
    pairs = rng.permutation(ends[ends[:, 0] < ends[:, 1]])[:_MAX_EDGES]
    return Sketch(dots, [(dots[start], dots[end]) for start, end in pairs])


def _embed(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """Embed (n, D) vectors by t-SNE, as (n, 2) coordinates from 0 to 100."""
    if len(vectors) < 2:
        return np.full((len(vectors), 2), 50.0)
    tsne = TSNE(perplexity=min(30, len(vectors) / 3), init="random", max_iter=400, random_state=0)
    points = tsne.fit_transform(vectors).astype(np.float64)
    return (100 * (points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-9)).round(1)
