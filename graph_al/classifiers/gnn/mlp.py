"""Implement the two-layer perceptron, which shows what the features give without the edges."""

import torch
from pydantic import PositiveInt, validate_call

from graph_al.utils.settings import DropRate


class MLP(torch.nn.Module):
    """Classifies each node from its features alone."""

    @validate_call
    def __init__(self, features: int, classes: int, hidden: PositiveInt, dropout: DropRate) -> None:
        super().__init__()
        self.first = torch.nn.Linear(features, hidden)
        self.second = torch.nn.Linear(hidden, classes)
        self.dropout = torch.nn.Dropout(dropout)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Return a row of logits for each row of features."""
        return self.second(self.dropout(self.represent(features)))

    def represent(self, features: torch.Tensor) -> torch.Tensor:
        """Return the hidden layer, after the ReLU."""
        return self.first(features).relu()
