"""Implements APPNP (Gasteiger, Bojchevski and Günnemann 2019): predict, then propagate."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt, validate_call

from graph_al.classifiers.gnn.base import Classifier
from graph_al.classifiers.gnn.gcn import propagate
from graph_al.classifiers.gnn.mlp import MLP
from graph_al.utils.settings import DropRate, Fraction


class APPNP(Classifier):
    """Applies a two-layer perceptron to each node, then `hops` steps of personalised PageRank."""

    @validate_call
    def __init__(
        self,
        features: int,
        classes: int,
        hidden: PositiveInt,
        dropout: DropRate,
        hops: PositiveInt,
        restart: Fraction,
    ) -> None:
        super().__init__()
        self.hops, self.restart = hops, restart
        self.perceptron = MLP(features, classes, hidden, dropout)

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """Return the perceptron's logits, diffused over the graph."""
        return self._diffuse(blocks, self.perceptron(features))

    def represent(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """Return the perceptron's hidden layer, diffused over the graph."""
        return self._diffuse(blocks, self.perceptron.represent(features))

    def _diffuse(self, blocks: Sequence[Any], initial: torch.Tensor) -> torch.Tensor:
        """Take one step of personalised PageRank per block, since `APPNPConv` takes no blocks.

        A block's destination nodes are the first of its source nodes.
        """
        diffused = initial
        for block in blocks:
            propagated = propagate(block, diffused)
            diffused = torch.lerp(propagated, initial[: len(propagated)], self.restart)
        return diffused
