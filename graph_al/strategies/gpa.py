"""Applying a GPA policy (Hu et al., 2020). `graph_al.policy_training.gpa` learns one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats
from graph_al.strategies.base import Strategy, View

_DEGREE_CAP = 20
_TINY = np.float32(1e-12)


class GPANetwork(torch.nn.Module):
    """Two graph convolutions and a linear head, from a node's five signals to its logit."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.first, self.second = torch.nn.Linear(5, hidden), torch.nn.Linear(hidden, hidden)
        self.head = torch.nn.Linear(hidden, 1, bias=False)

    def forward(self, graph: Graph, state: Floats) -> torch.Tensor:
        hidden = self.first(torch.from_numpy(graph.propagation @ state)).relu()
        return self.head(self.second(_Propagate.apply(hidden, graph)).relu())[:, 0]


@dataclass(frozen=True)
class GPA(Strategy):
    network: GPANetwork

    def select(self, view: View, count: int) -> Nodes:
        picks: list[int] = []
        with torch.no_grad():
            for logits in pool_logits(self.network, view, picks, count):
                picks.append(view.best(logits.numpy(), 1)[0])
        return np.array(picks)


def pool_logits(
    network: GPANetwork, view: View, picks: list[int], count: int
) -> Iterator[torch.Tensor]:
    """Logits for each of `count` picks. The caller appends to `picks`, which count as labelled."""
    signals = _signals(view)
    for _ in range(count):
        labelled = np.zeros(len(view.graph), np.float32)
        labelled[view.labelled] = labelled[picks] = 1
        logits = network(view.graph, np.column_stack([*signals, labelled]))[view.pool]
        yield logits.masked_fill(torch.from_numpy(labelled[view.pool] > 0), -torch.inf)


def _signals(view: View) -> list[Floats]:
    """Entropy, degree, and the mean KL divergence to and from the neighbours' predictions."""
    graph, outputs = view.graph, view.probabilities()
    entropy = view.task.entropy(outputs)
    if view.task.multilabel:
        outputs = np.hstack([outputs, 1 - outputs])
    logs, degrees = np.log(outputs + _TINY), graph.degrees.astype(np.float32)
    own = np.einsum("ij,ij->i", outputs, logs)
    outward = degrees * own - np.einsum("ij,ij->i", outputs, graph.adjacency @ logs)
    inward = graph.adjacency @ own - np.einsum("ij,ij->i", graph.adjacency @ outputs, logs)
    means = [total.clip(0) / np.maximum(degrees, 1) for total in (outward, inward)]
    scaled = [mean / (mean.max() + _TINY) for mean in means]
    return [entropy, np.minimum(degrees / _DEGREE_CAP, 1), *scaled]


class _Propagate(torch.autograd.Function):
    """Â @ values. Â is symmetric, so the gradient takes the same product."""

    @staticmethod
    def forward(context: Any, values: torch.Tensor, graph: Graph) -> torch.Tensor:
        context.graph = graph
        return torch.from_numpy(graph.propagation @ values.detach().numpy())

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return torch.from_numpy(context.graph.propagation @ gradient.numpy()), None
