"""A fixed sample of the nodes that stands for the whole graph, whatever its size."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.channels import Channels, channels_of

_SIZE = 2048


class FeaturePCA(NamedTuple):
    """The sample's own features, with their principal components, the leading one first."""

    deviations: Floats  # (n, F), from the mean
    mean: Floats
    variances: Floats
    axes: Floats  # (F, F), in columns


class NodeSample:
    """Nothing is read until it is needed. It depends on no answer, so all runs share it.

    Args:
        targets: the nodes to draw from, or None for all.
    """

    def __init__(self, offered: Channels, targets: Nodes | None = None) -> None:
        self.channels, self._targets = offered, targets

    @cached_property
    def nodes(self) -> Nodes:
        count = len(self.channels if self._targets is None else self._targets)
        drawn = np.sort(np.random.default_rng(0).choice(count, min(count, _SIZE), replace=False))
        return drawn if self._targets is None else self._targets[drawn]

    @cached_property
    def rows(self) -> Floats:
        """Of the channels."""
        return self.channels.rows(self.nodes)

    @cached_property
    def spread(self) -> FeaturePCA:
        own = self.channels.wide_rows(self.nodes)[:, 0]
        mean = own.mean(axis=0)
        deviations = own - mean
        variances, axes = eigh(deviations.T @ deviations / len(own), driver="evd")
        return FeaturePCA(deviations, mean, variances[::-1].clip(0), axes[:, ::-1].copy())


@cached_per_graph
def node_sample_of(graph: Graph, detail: int) -> NodeSample:
    return NodeSample(channels_of(graph, detail), graph.targets)
