"""Implements GraphSAGE (Hamilton, Ying and Leskovec 2017)."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt, validate_call

from graph_al.backend import dgl
from graph_al.classifiers.gnn.base import Classifier
from graph_al.utils.settings import DropRate


class SAGE(Classifier):
    """Applies two GraphSAGE layers with the mean aggregator."""

    hops = 2

    @validate_call
    def __init__(self, features: int, classes: int, hidden: PositiveInt, dropout: DropRate) -> None:
        super().__init__()
        self.first = dgl.nn.SAGEConv(features, hidden, "mean")
        self.second = dgl.nn.SAGEConv(hidden, classes, "mean", feat_drop=dropout)

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """Return the logits of the last block's destination nodes."""
        return self.second(blocks[1], self.represent(blocks, features))

    def represent(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """Return the first layer's output, after the ReLU."""
        return self.first(blocks[0], features).relu()
