"""A fixed sample of the nodes that stands for the whole graph, whatever its size."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from graph_al.bayes.channels import Channels, channels
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats

_SIZE = 2048


class Spread(NamedTuple):
    """The sample's own features, with their principal components, the leading one first."""

    deviations: Floats  # (n, F), from the mean
    mean: Floats
    variances: Floats
    axes: Floats  # (F, F), in columns


class Survey:
    """Nothing is read until it is needed. It depends on no answer, so all runs share it.

    Args:
        targets: the nodes to draw from, or None for all.
    """

    def __init__(self, offered: Channels, targets: Nodes | None = None) -> None:
        self.channels, self._targets = offered, targets

    @classmethod
    def of(cls, graph: Graph, detail: int) -> "Survey":
        return cls(graph.derived(channels, detail), graph.targets)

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
    def spread(self) -> Spread:
        own = self.channels.wide_rows(self.nodes)[:, 0]
        mean = own.mean(axis=0)
        deviations = own - mean
        variances, axes = eigh(deviations.T @ deviations / len(own), driver="evd")
        return Spread(deviations, mean, variances[::-1].clip(0), axes[:, ::-1].copy())
