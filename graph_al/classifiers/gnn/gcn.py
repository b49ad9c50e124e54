"""Implement the two-layer GCN of Kipf and Welling (2017), which both papers use."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt, validate_call

from graph_al.backend import dgl
from graph_al.classifiers.gnn.base import Classifier
from graph_al.classifiers.network import Bias, learns_bias
from graph_al.data.task import Task
from graph_al.utils.settings import DropRate


class GCN(Classifier):
    """Computes Â dropout(ReLU(Â X W₁)) W₂ + b, where `bias` says for which tasks b is learned.

    Each label of a multi-label task needs a prior of its own, which centred features cannot give.
    Among exclusive classes, b would mostly learn how unevenly the few picks fell.
    """

    hops = 2

    @validate_call
    def __init__(
        self,
        features: int,
        classes: int,
        hidden: PositiveInt,
        dropout: DropRate,
        bias: Bias = "multilabel",
    ) -> None:
        super().__init__()
        self.first = _glorot(features, hidden)
        self.second = _glorot(hidden, classes)
        self.bias = torch.nn.Parameter(torch.zeros(classes), requires_grad=bias == "always")
        self._bias_for = bias
        self.dropout = torch.nn.Dropout(dropout)

    def adapt_to(self, task: Task) -> None:
        """Freeze or unfreeze the bias, as the task requires."""
        self.bias.requires_grad_(learns_bias(self._bias_for, task))

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        hidden = self.dropout(self.represent(blocks, features))
        return propagate(blocks[1], hidden @ self.second) + self.bias

    def represent(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        return propagate(blocks[0], features @ self.first).relu()


def propagate(block: Any, values: torch.Tensor) -> torch.Tensor:
    """Return Â @ values. `GraphConv` would take the degrees from the block, not the graph."""
    return block.dstdata["norm"] * dgl.ops.copy_u_sum(block, block.srcdata["norm"] * values)


def _glorot(num_inputs: int, num_outputs: int) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(num_inputs, num_outputs)))
