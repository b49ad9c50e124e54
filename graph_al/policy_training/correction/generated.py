"""Generated graphs of many kinds, for a policy to practise on. They are no benchmark."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Graph, Nodes
from graph_al.features.embedding import normalise_rows

_CLASSES = (2, 2, 3, 3, 4, 5, 6, 8, 12)
_MOST_APPEAL = 60


def generated_graph(rng: np.random.Generator) -> LabelledGraph:
    """A degree-corrected block model, in which a class is one or several groups.

    A group's edges favour itself, another group or none. Classes may differ in their degrees, and
    some nodes have a class that nothing about them tells.
    """
    size, classes = int(rng.integers(600, 3500)), int(rng.choice(_CLASSES))
    shares = 0.2 / classes + 0.8 * rng.dirichlet(np.full(classes, rng.choice([2, 5, 20])))
    labels, per_class = rng.choice(classes, size, p=shares), int(rng.choice([1, 2, 4]))
    groups = labels * per_class + rng.integers(per_class, size=size)
    appeal = np.minimum(1 + rng.pareto(rng.uniform(1.2, 3), size), _MOST_APPEAL)
    if rng.random() < 0.3:
        appeal *= rng.lognormal(0, 0.7, classes)[labels]

    width = int(rng.choice([16, 64, 200]))
    centres: Any = rng.normal(size=(classes, width)).repeat(per_class, axis=0)
    centres += rng.uniform(0.3, 1.2) * rng.normal(size=centres.shape)
    blur = rng.uniform(0.4, 1.6) * width**-0.25 * rng.lognormal(0, 0.3, (size, 1))
    features = normalise_rows(centres)[groups] + blur * rng.normal(size=(size, width))

    graph = Graph(_edges(groups, appeal, rng), size, features.astype(np.float32))
    is_odd = rng.random(size) < rng.uniform(0, 0.15)
    return LabelledGraph.of("generated", graph, np.where(is_odd, rng.permutation(labels), labels))


def _edges(groups: Nodes, appeal: NDArray[np.float64], rng: np.random.Generator) -> Nodes:
    def draw(among: Nodes, count: int) -> Nodes:
        return rng.choice(among, count, p=appeal[among] / appeal[among].sum())

    count = round(len(groups) * 3 * 8 ** rng.random() / 2)  # mean degrees of 3 to 24
    ends = draw(np.arange(len(groups)), 2 * count).reshape(count, 2)
    loyalty = rng.uniform(0.55, 0.92) if rng.random() < 0.7 else rng.uniform(0, 0.5)
    is_loyal, present = rng.random(count) < loyalty, np.unique(groups)
    partners = present if rng.random() < 0.8 else rng.permutation(present)
    for group, partner in zip(present, partners, strict=True):
        redrawn = np.flatnonzero(is_loyal & (groups[ends[:, 0]] == group))
        ends[redrawn, 1] = draw(np.flatnonzero(groups == partner), len(redrawn))
    return ends
