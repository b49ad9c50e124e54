"""Augment one labelled graph into varied tasks, with other sizes, classes, edges and features."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Indicators, Task

_MIN_NODES, _MAX_NODES = 250, 10_000
_MIN_MEMBERS = 6  # of a class
_MAX_CLASSES = 10  # more would take most of the training's time
_ATTEMPTS = 20


def augment(data: LabelledGraph, rng: np.random.Generator) -> LabelledGraph:
    """Draw a random task from `data`, or return `data` itself if no attempt gives a usable one.

    A node without a known label has none in the new task either.
    """
    for _ in range(_ATTEMPTS):
        nodes = _draw_region(data.graph, rng)
        labels = (data.labels & data.has_label[:, None])[nodes]
        labels, multilabel = _draw_classes(labels, data.task.multilabel, rng)
        known = data.has_label[nodes]
        kept = _draw_mask(labels, known, rng) if not multilabel else np.ones(len(nodes), bool)
        labels = labels[:, labels[kept].sum(axis=0) >= _MIN_MEMBERS]
        known &= labels.any(axis=1) | multilabel
        if labels.shape[1] > 1 and np.count_nonzero(known & kept) >= _MIN_NODES:
            graph = _draw_graph(data.graph, nodes[kept], rng)
            task = Task(labels.shape[1], multilabel)
            return LabelledGraph(data.name, graph, task, labels[kept], known=known[kept])
    return data


def _draw_region(graph: Graph, rng: np.random.Generator) -> Nodes:
    """Draw all nodes, or those nearest to a few seeds, which keeps most of their edges."""
    size = _MAX_NODES if rng.random() < 0.6 else round(400 * 10 ** rng.random())
    if size >= len(graph):
        return np.arange(len(graph))
    nearness = (rng.random(len(graph)) < 50 / len(graph)).astype(np.float32)
    for _ in range(6):
        nearness = graph.propagation @ nearness
    return np.sort(np.argsort(-nearness / np.sqrt(graph.degrees + 1), kind="stable")[:size])


def _draw_classes(
    labels: Indicators, multilabel: bool, rng: np.random.Generator
) -> tuple[Indicators, bool]:
    """Draw new classes: a subset of the old ones, or unions that are exclusive or overlap.

    Return the new labels, and whether the task is multi-label.
    """
    labels, draw = labels[:, rng.permutation(labels.shape[1])], rng.random()
    classes = labels.shape[1]
    fewer = int(rng.integers(2, min(max(classes, 3), 6)))
    if multilabel or draw < 0.25:
        return labels[:, : 2 * fewer if multilabel else fewer], multilabel
    if draw < 0.4:
        return labels @ (np.arange(classes)[:, None] % fewer == np.arange(fewer)), False
    if draw < 0.45 and classes > 3:
        return labels @ (rng.random((classes, 2 * fewer)) < 0.3), True
    return labels[:, :_MAX_CLASSES], False


def _draw_mask(labels: Indicators, known: Indicators, rng: np.random.Generator) -> Indicators:
    """Draw a mask of the nodes to keep, which leaves out those of dropped classes.

    Sometimes the classes are thinned unevenly, or one is made rare.
    """
    shares, draw = np.ones(labels.shape[1]), rng.random()
    if draw < 0.15:
        shares = np.exp(-rng.uniform(0, 2, len(shares)))
    elif draw < 0.22:
        shares[0] = min(rng.uniform(0.02, 0.05) * labels.sum() / max(labels[:, 0].sum(), 1), 1)
    return ~known | (rng.random(len(labels)) < labels @ (shares / shares.max()))


def _draw_graph(graph: Graph, nodes: Nodes, rng: np.random.Generator) -> Graph:
    """Return the subgraph on `nodes`, sometimes with edges or features dropped or edges rewired."""
    edges, draw = np.column_stack(sp.triu(graph.adjacency[nodes][:, nodes]).nonzero()), rng.random()
    if draw < 0.15:
        edges = edges[rng.random(len(edges)) < rng.uniform(0.15, 0.7)]
    elif draw < 0.3:  # rewiring keeps the degrees, and lowers homophily
        is_moved = rng.random(len(edges)) < rng.uniform(0.15, 0.9)
        edges[is_moved, 1] = rng.permutation(edges[is_moved, 1])

    features: Any = graph.features[nodes] if graph.blocks else None
    if features is not None and (draw := rng.random()) < 0.25:
        columns = rng.permutation(features.shape[1])
        share = rng.uniform(0.1, 0.5)
        features = None if draw < 0.1 else features[:, columns[: int(share * len(columns)) + 1]]
    return Graph(edges, len(nodes), features)
