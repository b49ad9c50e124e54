"""Simple graph convolution (Wu et al. 2019): logistic regression on Â^hops X."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt, validate_call

from graph_al.classifiers.gnn.base import Classifier
from graph_al.classifiers.gnn.gcn import propagate


class SGC(Classifier):
    @validate_call
    def __init__(self, features: int, classes: int, hops: PositiveInt) -> None:
        super().__init__()
        self.hops = hops
        self.linear = torch.nn.Linear(features, classes, bias=False)

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        logits = self.linear(features)
        for block in blocks:
            logits = propagate(block, logits)
        return logits
