"""Ordinary autograd over DGL blocks. It serves any classifier, and is the engine's oracle."""

import copy
from typing import Any, Self

import numpy as np
import torch
from torch.nn import functional

from graph_al.backend import dgl
from graph_al.classifiers.gnn.base import Classifier, seeded_torch
from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats, Indicators, Task
from graph_al.features.network_inputs import Norm, prepare_inputs


@cached_per_graph
def looped_graph(graph: Graph) -> Any:
    sources, targets = (ends.astype(np.int64) for ends in graph.adjacency.nonzero())
    looped = dgl.add_self_loop(dgl.graph((sources, targets), num_nodes=len(graph)))
    looped.ndata["norm"] = looped.in_degrees().float().rsqrt()[:, None]
    return looped


@cached_per_graph
def dense_inputs(graph: Graph, norm: Norm, centre: bool) -> torch.Tensor:
    inputs = prepare_inputs(graph, norm, centre)
    dense = inputs.rows.toarray()
    dense -= inputs.centre
    return torch.from_numpy(dense)


def receptive_field(looped: Any, nodes: Nodes, hops: int) -> list[Any]:
    """The blocks that the logits of `nodes` depend on, outermost first."""
    blocks: list[Any] = []
    frontier = torch.from_numpy(nodes)
    for _ in range(hops):
        blocks.insert(0, dgl.to_block(dgl.in_subgraph(looped, frontier), frontier))
        frontier = blocks[0].srcdata[dgl.NID]
    return blocks


class TorchModel:
    def __init__(
        self,
        module: Classifier,
        graph: Graph,
        task: Task,
        scaling: tuple[Norm, bool],
        learning_rate: float,
        weight_decay: float,
        seed: int,
    ) -> None:
        self._graph, self._task, self._scaling, self._seed = graph, task, scaling, seed
        self._module = module
        self._optimiser = torch.optim.Adam(
            module.parameters(), learning_rate, weight_decay=weight_decay, fused=True
        )
        self._nodes = np.empty(0, np.int64)
        self._targets = torch.empty(0, task.num_classes)
        self._epochs = 0

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self._nodes = np.concatenate([self._nodes, nodes])
        self._targets = torch.cat([self._targets, torch.from_numpy(answers).float()])

    def train(self, epochs: int) -> Floats:
        losses = np.empty(epochs, np.float32)
        if not epochs:
            return losses
        blocks = receptive_field(looped_graph(self._graph), self._nodes, self._module.hops)
        features = self._features[blocks[0].srcdata[dgl.NID]]
        self._module.train()
        with seeded_torch(self._seed + self._epochs), torch.enable_grad():
            for epoch in range(epochs):
                loss = self._loss(self._module(blocks, features))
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
    def representation(self) -> Floats:
        return self._module.eval().represent(self._whole_graph, self._features).numpy()

    def fork(self) -> Self:
        fork = copy.copy(self)
        fork._module, fork._optimiser = copy.deepcopy((self._module, self._optimiser))
        return fork

    @property
    def _whole_graph(self) -> list[Any]:
        return [looped_graph(self._graph)] * self._module.hops

    @property
    def _features(self) -> torch.Tensor:
        return dense_inputs(self._graph, *self._scaling)

    def _loss(self, logits: torch.Tensor) -> torch.Tensor:
        """Cross-entropy, summed over a multi-label task's labels and averaged over the nodes."""
        if not self._task.multilabel:
            return functional.cross_entropy(logits, self._targets)
        each = functional.binary_cross_entropy_with_logits(logits, self._targets, reduction="none")
        return each.sum(dim=1).mean()
