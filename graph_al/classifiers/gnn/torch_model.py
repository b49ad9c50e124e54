"""Train any `Classifier` by autograd over DGL blocks. It is the compiled engine's reference."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from torch.nn import functional

from graph_al.backend import dgl
from graph_al.classifiers.base import SampleWeight
from graph_al.classifiers.gnn.base import Classifier, build_module, seeded_torch
from graph_al.classifiers.gnn.gcn import GCN
from graph_al.classifiers.network import normalise_weights
from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats, Targets, Task
from graph_al.features.network_inputs import Norm, prepare_inputs


@cached_per_graph
def looped_graph(graph: Graph) -> Any:
    """Return the undirected `DGLGraph` with self-loops, and with each node's `norm`."""
    sources, targets = (ends.astype(np.int64) for ends in graph.adjacency.nonzero())
    looped = dgl.add_self_loop(dgl.graph((sources, targets), num_nodes=len(graph)))
    looped.ndata["norm"] = looped.in_degrees().float().rsqrt()[:, None]
    return looped


@cached_per_graph
def dense_inputs(graph: Graph, norm: Norm, centre: bool) -> torch.Tensor:
    """Return the scaled and centred features as a dense tensor."""
    inputs = prepare_inputs(graph, norm, centre)
    dense = inputs.rows.toarray()
    dense -= inputs.centre
    return torch.from_numpy(dense)


def receptive_field(looped: Any, nodes: Nodes, hops: int) -> list[Any]:
    """Return the blocks that the logits of `nodes` depend on, outermost first."""
    blocks: list[Any] = []
    frontier = torch.from_numpy(nodes)
    for _ in range(hops):
        blocks.insert(0, dgl.to_block(dgl.in_subgraph(looped, frontier), frontier))
        frontier = blocks[0].srcdata[dgl.NID]
    return blocks


class TorchModel:
    """Implements `Network` for a torch module, training on the labels' receptive field."""

    def __init__(
        self,
        factory: Callable[[int, int], Classifier],
        graph: Graph,
        task: Task,
        scaling: tuple[Norm, bool],
        learning_rate: float,
        weight_decay: float,
        seed: int,
    ) -> None:
        self._graph, self._task, self._scaling, self._seed = graph, task, scaling, seed
        self._module = module = build_module(
            factory, graph.features.shape[1], task.num_classes, seed
        )
        if isinstance(module, GCN):
            module.adapt_to(task)
        self._optimiser = torch.optim.Adam(
            module.parameters(), learning_rate, weight_decay=weight_decay, fused=True
        )
        self._nodes = np.empty(0, np.int64)
        self._targets = torch.empty(0, task.num_classes)
        self._epochs = 0

    def add(self, nodes: Nodes, targets: Targets) -> None:
        self._nodes = np.concatenate([self._nodes, nodes])
        self._targets = torch.cat([self._targets, torch.from_numpy(targets).float()])

    def train(self, epochs: int, sample_weight: SampleWeight | None = None) -> Floats:
        losses = np.empty(epochs, np.float32)
        if not epochs:
            return losses
        blocks = receptive_field(looped_graph(self._graph), self._nodes, self._module.hops)
        features = self._features[blocks[0].srcdata[dgl.NID]]
        weights = torch.from_numpy(normalise_weights(sample_weight, len(self._nodes)))
        self._module.train()
        with seeded_torch(self._seed + self._epochs), torch.enable_grad():
            for epoch in range(epochs):
                loss = (weights * self._losses(self._module(blocks, features))).mean()
                loss.backward()
                self._optimiser.step()
                self._optimiser.zero_grad()
                losses[epoch] = loss.item()
        self._epochs += epochs
        return losses

    @torch.no_grad()
    def logits(self, nodes: Nodes | None = None) -> Floats:
        logits = self._module.eval()(self._whole_graph, self._features).numpy()
        return np.asfortranarray(logits if nodes is None else logits[nodes])

    @torch.no_grad()
    def sample_logits(self, rng: np.random.Generator) -> Floats:
        # Functional dropout reads its module's mode, so all layers train but those with statistics.
        for layer in self._module.train().modules():
            layer.training = not getattr(layer, "track_running_stats", False)
        with seeded_torch(int(rng.integers(2**32))):
            return self._module(self._whole_graph, self._features).numpy()

    @torch.no_grad()
    def embed(self) -> Floats:
        return self._module.eval().represent(self._whole_graph, self._features).numpy()

    def copy(self) -> Self:
        other = copy.copy(self)
        other._module, other._optimiser = copy.deepcopy((self._module, self._optimiser))
        return other

    @property
    def _whole_graph(self) -> list[Any]:
        return [looped_graph(self._graph)] * self._module.hops

    @property
    def _features(self) -> torch.Tensor:
        return dense_inputs(self._graph, *self._scaling)

    def _losses(self, logits: torch.Tensor) -> torch.Tensor:
        """Return each node's cross-entropy, summed over the labels of a multi-label task."""
        if not self._task.multilabel:
            return functional.cross_entropy(logits, self._targets, reduction="none")
        loss = functional.binary_cross_entropy_with_logits(logits, self._targets, reduction="none")
        return loss.sum(dim=1)
