"""Your own DGL model as the classifier. From the repository's root:

python -m graph_al --config-dir examples/conf classifier=gin runs=2

In Python, pass `classifier=functools.partial(GIN, hidden=32)` to `ActiveLearner`.
"""

from collections.abc import Sequence
from typing import Any

import torch

from graph_al import Classifier
from graph_al.backend import dgl  # `import dgl`, made to work beside a current torch


class GIN(Classifier):
    """The graph isomorphism network of Xu et al. (2019), with the mean aggregator."""

    hops = 2  # `forward` gets this many DGL blocks, outermost first

    def __init__(self, features: int, classes: int, hidden: int) -> None:
        super().__init__()
        self.first = dgl.nn.GINConv(torch.nn.Linear(features, hidden), "mean")
        self.second = dgl.nn.GINConv(torch.nn.Linear(hidden, classes), "mean")

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        return self.second(blocks[1], self.first(blocks[0], features).relu())
