"""A plain DGL module as the classifier. From the repository's root:

python -m graph_al --config-dir examples/conf classifier=plain_dgl runs=2

In Python, pass `classifier=PlainGCN` to `ActiveLearner`.
"""

from typing import Any

import torch

from graph_al.backend import dgl  # `import dgl`, made to work beside a current torch


class PlainGCN(torch.nn.Module):
    """Applies two of DGL's stock graph convolutions to the whole graph."""

    def __init__(self, num_features: int, num_classes: int, hidden: int = 32) -> None:
        super().__init__()
        self.first = dgl.nn.GraphConv(num_features, hidden)
        self.second = dgl.nn.GraphConv(hidden, num_classes)
        self.dropout = torch.nn.Dropout(0.5)

    def forward(self, graph: Any, x: torch.Tensor) -> torch.Tensor:
        return self.second(graph, self.dropout(self.first(graph, x).relu()))
