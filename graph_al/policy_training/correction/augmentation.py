"""From one labelled graph, many unlike tasks: other sizes, classes, edges and features."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Indicators, Task

_FEWEST_NODES, _MOST_NODES = 250, 10_000
_FEWEST_MEMBERS = 6  # of a class
_MOST_CLASSES = 10  # more would take most of the training's time
_ATTEMPTS = 20


def altered(data: LabelledGraph, rng: np.random.Generator) -> LabelledGraph:
    """A task that is drawn from `data`. A node without a known label has none in it either."""
    for _ in range(_ATTEMPTS):
        nodes = _region(data.graph, rng)
        labels = (data.labels & data.answerable[:, None])[nodes]
        labels, multilabel = _classes(labels, data.task.multilabel, rng)
        known = data.answerable[nodes]
        kept = _kept(labels, known, rng) if not multilabel else np.ones(len(nodes), bool)
        labels = labels[:, labels[kept].sum(axis=0) >= _FEWEST_MEMBERS]
        known &= labels.any(axis=1) | multilabel
        if labels.shape[1] > 1 and np.count_nonzero(known & kept) >= _FEWEST_NODES:
            graph, task = _graph(data.graph, nodes[kept], rng), Task(labels.shape[1], multilabel)
            return LabelledGraph(data.name, graph, task, labels[kept], known=known[kept])
    return data


def _region(graph: Graph, rng: np.random.Generator) -> Nodes:
    """All nodes, or those nearest to a few. Unlike a random sample, they keep most edges."""
    size = _MOST_NODES if rng.random() < 0.6 else round(400 * 10 ** rng.random())
    if size >= len(graph):
        return np.arange(len(graph))
    nearness = (rng.random(len(graph)) < 50 / len(graph)).astype(np.float32)
    for _ in range(6):
        nearness = graph.propagation @ nearness
    return np.sort(np.argsort(-nearness / np.sqrt(graph.degrees + 1), kind="stable")[:size])


def _classes(
    labels: Indicators, multilabel: bool, rng: np.random.Generator
) -> tuple[Indicators, bool]:
    """Some of the classes, or unions of them: exclusive ones, or labels that overlap."""
    labels, kind = labels[:, rng.permutation(labels.shape[1])], rng.random()
    classes = labels.shape[1]
    fewer = int(rng.integers(2, min(max(classes, 3), 6)))
    if multilabel or kind < 0.25:
        return labels[:, : 2 * fewer if multilabel else fewer], multilabel
    if kind < 0.4:
        return labels @ (np.arange(classes)[:, None] % fewer == np.arange(fewer)), False
    if kind < 0.45 and classes > 3:
        return labels @ (rng.random((classes, 2 * fewer)) < 0.3), True
    return labels[:, :_MOST_CLASSES], False


def _kept(labels: Indicators, known: Indicators, rng: np.random.Generator) -> Indicators:
    """Nodes of classes that were dropped go. Sometimes classes are thinned, or one is made rare."""
    shares, kind = np.ones(labels.shape[1]), rng.random()
    if kind < 0.15:
        shares = np.exp(-rng.uniform(0, 2, len(shares)))
    elif kind < 0.22:
        shares[0] = min(rng.uniform(0.02, 0.05) * labels.sum() / max(labels[:, 0].sum(), 1), 1)
    return ~known | (rng.random(len(labels)) < labels @ (shares / shares.max()))


def _graph(graph: Graph, nodes: Nodes, rng: np.random.Generator) -> Graph:
    edges, kind = np.column_stack(sp.triu(graph.adjacency[nodes][:, nodes]).nonzero()), rng.random()
    if kind < 0.15:
        edges = edges[rng.random(len(edges)) < rng.uniform(0.15, 0.7)]
    elif kind < 0.3:  # which keeps the degrees, and makes neighbours unlike
        is_moved = rng.random(len(edges)) < rng.uniform(0.15, 0.9)
        edges[is_moved, 1] = rng.permutation(edges[is_moved, 1])

    features: Any = graph.features[nodes] if graph.blocks else None
    if features is not None and (kind := rng.random()) < 0.25:
        columns = rng.permutation(features.shape[1])
        share = rng.uniform(0.1, 0.5)
        features = None if kind < 0.1 else features[:, columns[: int(share * len(columns)) + 1]]
    return Graph(edges, len(nodes), features)
