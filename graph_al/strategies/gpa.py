"""Apply a GPA policy (Hu et al., 2020), which `graph_al.policy_training.gpa` trains."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats
from graph_al.strategies.base import Strategy, View

_DEGREE_CAP = 20
_EPSILON = np.float32(1e-12)


class GPANetwork(torch.nn.Module):
    """Maps each node's five state features to a logit, by two GCN layers and a linear head."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.first, self.second = torch.nn.Linear(5, hidden), torch.nn.Linear(hidden, hidden)
        self.head = torch.nn.Linear(hidden, 1, bias=False)

    def forward(self, graph: Graph, state: Floats) -> torch.Tensor:
        """Return the (N,) logits for the (N, 5) state."""
        hidden = self.first(torch.from_numpy(graph.propagation @ state)).relu()
        return self.head(self.second(_Propagate.apply(hidden, graph)).relu())[:, 0]


@dataclass(frozen=True)
class GPA(Strategy):
    """Picks the node to which a trained policy gives the highest logit (Hu et al., 2020).

    Attributes:
        network: the trained policy network.
    """

    network: GPANetwork

    def select(self, view: View, count: int) -> Nodes:
        """Pick one node at a time, counting the batch's earlier picks as labelled."""
        picks: list[int] = []
        with torch.no_grad():
            for logits in pool_logits(self.network, view, picks, count):
                picks.append(view.best(logits.numpy(), 1)[0])
        return np.array(picks)


def pool_logits(
    network: GPANetwork, view: View, picks: list[int], count: int
) -> Iterator[torch.Tensor]:
    """Yield the pool's logits for each of `count` picks.

    The caller appends each pick to `picks`. Those nodes then count as labelled, and get a logit of
    −∞.
    """
    features = _state_features(view)
    for _ in range(count):
        labelled = np.zeros(len(view.graph), np.float32)
        labelled[view.labelled] = labelled[picks] = 1
        logits = network(view.graph, np.column_stack([*features, labelled]))[view.pool]
        yield logits.masked_fill(torch.from_numpy(labelled[view.pool] > 0), -torch.inf)


def _state_features(view: View) -> list[Floats]:
    """Compute four of the five state features; the fifth is the labelled flag.

    They are the entropy, the capped degree, and the mean KL divergence to and from the neighbours'
    predictions.
    """
    graph, outputs = view.graph, view.probabilities()
    entropy = view.task.entropy(outputs)
    if view.task.multilabel:
        outputs = np.hstack([outputs, 1 - outputs])
    logs, degrees = np.log(outputs + _EPSILON), graph.degrees.astype(np.float32)
    negentropy = np.einsum("ij,ij->i", outputs, logs)
    outward = degrees * negentropy - np.einsum("ij,ij->i", outputs, graph.adjacency @ logs)
    inward = graph.adjacency @ negentropy - np.einsum("ij,ij->i", graph.adjacency @ outputs, logs)
    means = [total.clip(0) / np.maximum(degrees, 1) for total in (outward, inward)]
    scaled = [mean / (mean.max() + _EPSILON) for mean in means]
    return [entropy, np.minimum(degrees / _DEGREE_CAP, 1), *scaled]


class _Propagate(torch.autograd.Function):
    """Computes Â @ values under autograd. Â is symmetric, so the gradient is the same product."""

    @staticmethod
    def forward(context: Any, values: torch.Tensor, graph: Graph) -> torch.Tensor:
        context.graph = graph
        return torch.from_numpy(graph.propagation @ values.detach().numpy())

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return torch.from_numpy(context.graph.propagation @ gradient.numpy()), None
