"""Generates a family of degree-corrected stochastic block models, which is not a benchmark."""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from graph_al.data.blocks import Block
from graph_al.data.chunked import row_chunks
from graph_al.data.dataset import Dataset, DatasetReader, GraphRoles, LabelledGraph
from graph_al.data.graph import Graph
from graph_al.data.relations import DEFAULT_RELATION, Relation
from graph_al.utils.settings import Fraction, settings

_DEGREE_TAIL = 2.5  # Pareto shape: hubs, but a finite variance


@settings
class SBM(DatasetReader):
    """Generates random graphs whose classes are the blocks of a stochastic block model.

    `homophily` is the fraction of edges that are drawn inside a class; the rest join any two nodes.
    A node's features are its class's unit vector plus Gaussian noise of about the length `noise`.
    """

    nodes: PositiveInt
    classes: Annotated[int, Field(ge=2)]
    features: PositiveInt
    mean_degree: PositiveFloat
    homophily: Fraction
    noise: NonNegativeFloat
    seed: NonNegativeInt
    roles: GraphRoles

    def load(self) -> Dataset:
        """Generate one graph for each position in `roles`."""
        return self.roles.assign("sbm", {i: self._generate(i) for i in self.roles.members})

    def _generate(self, member: int) -> LabelledGraph:
        rng = np.random.default_rng([self.seed, member])
        labels = rng.permutation(self.nodes) % self.classes
        weights = 1 + rng.pareto(_DEGREE_TAIL, self.nodes)

        def draw(nodes: np.ndarray, count: int) -> np.ndarray:
            return rng.choice(nodes, count, p=weights[nodes] / weights[nodes].sum())

        count = round(self.nodes * self.mean_degree / 2)
        ends = np.empty((count, 2), np.int32)
        for side in ends.T:
            side[:] = draw(np.arange(self.nodes), count)
        inside = np.flatnonzero(rng.random(count) < self.homophily)
        classes = labels.astype(np.min_scalar_type(self.classes))[ends[inside, 0]]
        for label in np.unique(labels).tolist():
            redrawn = inside[classes == label]
            ends[redrawn, 1] = draw(np.flatnonzero(labels == label), len(redrawn))

        centres = rng.normal(size=(self.classes, self.features))
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        features = np.empty((self.nodes, self.features), np.float32)
        for rows in row_chunks(self.nodes):
            noise = rng.normal(0, self.noise / np.sqrt(self.features), features[rows].shape)
            features[rows] = centres[labels[rows]] + noise
        relation = Relation(DEFAULT_RELATION, ends, directed=False)
        graph = Graph([relation], self.nodes, [Block("features", "matrix", features)])
        return LabelledGraph.of(f"sbm_{member}", graph, labels)
