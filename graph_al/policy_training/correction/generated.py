"""Generate random graphs for training a policy. They are not a benchmark."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Graph, Nodes
from graph_al.features.embedding import normalise_rows

_CLASSES = (2, 2, 3, 3, 4, 5, 6, 8, 12)
_MAX_PROPENSITY = 60


def generate_graph(rng: np.random.Generator) -> LabelledGraph:
    """Draw a degree-corrected block model, in which a class is one or several groups.

    A group's edges favour itself, another group or none. Classes may differ in their degrees, and
    some nodes get a random class that neither edges nor features predict.
    """
    size, classes = int(rng.integers(600, 3500)), int(rng.choice(_CLASSES))
    shares = 0.2 / classes + 0.8 * rng.dirichlet(np.full(classes, rng.choice([2, 5, 20])))
    labels, per_class = rng.choice(classes, size, p=shares), int(rng.choice([1, 2, 4]))
    groups = labels * per_class + rng.integers(per_class, size=size)
    propensity = np.minimum(1 + rng.pareto(rng.uniform(1.2, 3), size), _MAX_PROPENSITY)
    if rng.random() < 0.3:
        propensity *= rng.lognormal(0, 0.7, classes)[labels]

    width = int(rng.choice([16, 64, 200]))
    centres: Any = rng.normal(size=(classes, width)).repeat(per_class, axis=0)
    centres += rng.uniform(0.3, 1.2) * rng.normal(size=centres.shape)
    noise_std = rng.uniform(0.4, 1.6) * width**-0.25 * rng.lognormal(0, 0.3, (size, 1))
    features = normalise_rows(centres)[groups] + noise_std * rng.normal(size=(size, width))

    graph = Graph(_draw_edges(groups, propensity, rng), size, features.astype(np.float32))
    is_noisy = rng.random(size) < rng.uniform(0, 0.15)
    return LabelledGraph.of("generated", graph, np.where(is_noisy, rng.permutation(labels), labels))


def _draw_edges(groups: Nodes, propensity: NDArray[np.float64], rng: np.random.Generator) -> Nodes:
    """Draw edges whose ends are chosen in proportion to `propensity`, with group structure."""

    def draw(among: Nodes, count: int) -> Nodes:
        return rng.choice(among, count, p=propensity[among] / propensity[among].sum())

    count = round(len(groups) * 3 * 8 ** rng.random() / 2)  # mean degrees of 3 to 24
    ends = draw(np.arange(len(groups)), 2 * count).reshape(count, 2)
    affinity = rng.uniform(0.55, 0.92) if rng.random() < 0.7 else rng.uniform(0, 0.5)
    is_structured, present = rng.random(count) < affinity, np.unique(groups)
    partners = present if rng.random() < 0.8 else rng.permutation(present)
    for group, partner in zip(present, partners, strict=True):
        redrawn = np.flatnonzero(is_structured & (groups[ends[:, 0]] == group))
        ends[redrawn, 1] = draw(np.flatnonzero(groups == partner), len(redrawn))
    return ends
