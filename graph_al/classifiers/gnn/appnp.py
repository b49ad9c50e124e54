"""APPNP (Gasteiger, Bojchevski and Günnemann 2019): predict each node alone, then propagate."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt, validate_call

from graph_al.classifiers.gnn.base import Classifier
from graph_al.classifiers.gnn.gcn import propagate
from graph_al.utils.settings import DropRate, Fraction


class APPNP(Classifier):
    """A two-layer perceptron, whose logits spread by `hops` steps of personalised PageRank."""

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
        self.first = torch.nn.Linear(features, hidden)
        self.second = torch.nn.Linear(hidden, classes)
        self.dropout = torch.nn.Dropout(dropout)

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        return self._spread(blocks, self.second(self.dropout(self.first(features).relu())))

    def represent(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        return self._spread(blocks, self.first(features).relu())

    def _spread(self, blocks: Sequence[Any], own: torch.Tensor) -> torch.Tensor:
        """DGL's `APPNPConv` takes no blocks. A block's destinations are its first sources."""
        spread = own
        for block in blocks:
            onward = propagate(block, spread)
            spread = torch.lerp(onward, own[: len(onward)], self.restart)
        return spread
