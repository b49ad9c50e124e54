"""Draw a fixed sample of nodes, whose statistics stand in for those of a graph of any size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import eigh

from graph_al.data.fitted import Fitted
from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.channel_cache import channels_of
from graph_al.features.channels import Channels

_SAMPLE_SIZE = 2048


@dataclass
class FeaturePCA(Fitted):
    """Holds a sample's raw features and all their principal components, the leading one first."""

    deviations: Floats  # (n, F), from the mean
    mean: Floats
    variances: Floats
    axes: Floats  # (F, F), in columns

    @classmethod
    def fit(cls, features: Floats) -> Self:
        """Fit to (n, F) features."""
        mean = features.mean(axis=0)
        deviations = features - mean
        variances, axes = eigh(deviations.T @ deviations / len(features), driver="evd")
        return cls(deviations, mean, variances[::-1].clip(0), axes[:, ::-1].copy())


class NodeSample:
    """Reads a uniform sample of nodes lazily. It depends on no label, so all runs share it.

    Args:
        channels: those of the whole graph.
        targets: the nodes to draw from, or None for all.
    """

    def __init__(self, channels: Channels, targets: Nodes | None = None) -> None:
        self.channels, self._targets = channels, targets

    @cached_property
    def nodes(self) -> Nodes:
        """The sampled nodes, in ascending order."""
        count = len(self.channels if self._targets is None else self._targets)
        rng = np.random.default_rng(0)
        drawn = np.sort(rng.choice(count, min(count, _SAMPLE_SIZE), replace=False))
        return drawn if self._targets is None else self._targets[drawn]

    @cached_property
    def rows(self) -> Floats:
        """The sampled nodes' channels, with shape (n, D)."""
        return self.channels.rows(self.nodes)

    @cached_property
    def pca(self) -> FeaturePCA:
        """The PCA of the sampled nodes' raw features."""
        return FeaturePCA.fit(self.channels.feature_rows(self.nodes)[:, 0])


@cached_per_graph
def node_sample_of(graph: Graph, width_factor: int) -> NodeSample:
    """Return the sample of the graph's targets, with channels widened by `width_factor`."""
    return NodeSample(channels_of(graph, width_factor), graph.targets)
