"""Implements the graph attention network (Veličković et al. 2018)."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt, validate_call

from graph_al.backend import dgl
from graph_al.classifiers.gnn.base import Classifier
from graph_al.utils.settings import DropRate


class GAT(Classifier):
    """Applies two graph attention layers, the first with `heads` heads and the second with one.

    The heads share the `hidden` units, which are rounded up to a multiple of their number.
    """

    hops = 2

    @validate_call
    def __init__(
        self,
        features: int,
        classes: int,
        hidden: PositiveInt,
        heads: PositiveInt,
        dropout: DropRate,
    ) -> None:
        super().__init__()
        per_head = -(-hidden // heads)
        self.first = dgl.nn.GATConv(features, per_head, heads, attn_drop=dropout, bias=False)
        self.second = dgl.nn.GATConv(per_head * heads, classes, 1, dropout, dropout, bias=False)

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """Return the logits of the last block's destination nodes."""
        return self.second(blocks[1], self.represent(blocks, features)).flatten(1)

    def represent(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """Return the first layer's concatenated heads, after the ELU."""
        return torch.nn.functional.elu(self.first(blocks[0], features).flatten(1))
