"""A PyTorch Geometric module with its own loss and optimiser. It needs the extra `pyg`:

python -m graph_al --config-dir examples/conf classifier=plain_pyg runs=2

In Python, pass `classifier=SmoothedGCN` to `ActiveLearner`.
"""

import torch
from torch.nn import functional
from torch_geometric.nn import GCNConv


class SmoothedGCN(torch.nn.Module):
    """Applies two graph convolutions, and trains with label smoothing and AdamW."""

    def __init__(self, num_features: int, num_classes: int, hidden: int = 32) -> None:
        super().__init__()
        self.first = GCNConv(num_features, hidden, cached=True)
        self.second = GCNConv(hidden, num_classes, cached=True)

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        hidden = functional.dropout(self.first(x, edge_index).relu(), 0.5, self.training)
        return self.second(hidden, edge_index)

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """Return each labelled node's loss. This method is optional, and so is the next."""
        return functional.cross_entropy(logits, targets, reduction="none", label_smoothing=0.1)

    def configure_optimizers(self, learning_rate: float) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), learning_rate)
