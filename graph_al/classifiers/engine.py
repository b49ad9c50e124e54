"""The compiled trainer for the GCN: exact, but on the labelled nodes' receptive field alone."""

import copy
from typing import Self

import numpy as np
import scipy.sparse as sp

from graph_al.classifiers import engine_kernels as kernels
from graph_al.classifiers.engine_kernels import Activations, Field, Operators, Weights
from graph_al.classifiers.gcn import GCN
from graph_al.classifiers.inputs import Norm, prepare_inputs
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.kernels.adam import Parameter
from graph_al.kernels.dense import pack_product
from graph_al.kernels.lanes import padded
from graph_al.kernels.linear import Matrix, Rows, Sparse

_DENSE = 0.05  # from this share of non-zero features on, dense rows of one hop beat sparse of two


def _operators(graph: Graph, norm: Norm, centre: bool) -> Operators:
    """Centring costs no code in the kernels: Â(X − 1μᵀ) = [Â, −Â1] [X; μᵀ].

    So the centre is one more node, number N, which every node draws on in the first layer.
    """
    inputs, propagation = graph.derived(prepare_inputs, norm, centre), graph.propagation
    features = sp.vstack([inputs.rows, sp.csr_array(inputs.centre[None])], format="csr")
    first = sp.hstack([propagation, sp.csr_array(-propagation.sum(axis=1)[:, None])], format="csr")
    return Operators(Sparse.of(features), Sparse.of(first), Sparse.of(propagation))


def _whole_graph(graph: Graph) -> Field:
    with_centre = np.arange(len(graph) + 1, dtype=np.uint32)
    return Field(with_centre[:-1], with_centre[:-1], with_centre, np.empty((0, 0), np.float32))


class CompiledGCN:
    """Starts from the weights of `module`, and then does without it."""

    def __init__(
        self,
        module: GCN,
        graph: Graph,
        task: Task,
        scaling: tuple[Norm, bool],
        learning_rate: float,
        weight_decay: float,
        seed: int,
    ) -> None:
        self._operators = graph.derived(_operators, *scaling)
        self._whole_graph = graph.derived(_whole_graph)
        self._multilabel, self._seed = task.multilabel, seed
        self._rates = (learning_rate, weight_decay, float(module.dropout.p))
        self._weights = Weights(
            Parameter.of(module.first.detach().numpy()),
            Parameter.of(module.second.detach().numpy().T),
            Parameter.of(module.bias.detach().numpy()[None]),
            module.bias.requires_grad,
        )
        self._hidden = len(module.second)
        self._work = Activations(*(padded(len(graph) + 1, self._hidden) for _ in range(4)))
        self._dense = graph.features.nnz >= _DENSE * len(graph) * graph.features.shape[1]
        self._propagated = np.empty((0, graph.features.shape[1]), np.float32)  # with room to grow
        nobody = np.empty(0, np.uint32)
        self._field = Field(nobody, nobody, nobody, self._propagated)
        self._reached = np.zeros((2, len(graph) + 1), bool)
        self._targets = np.empty((0, task.num_classes), bool)
        self._epochs = 0

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        added = nodes.astype(np.uint32)
        labelled, one_hop, two_hops, propagated = self._field
        near = kernels.reach(self._operators.second, added, self._reached[0])
        if self._dense:
            propagated = self._propagate(near)
        else:
            far = kernels.reach(self._operators.first, near, self._reached[1])
            two_hops = np.concatenate([two_hops, far])
        labelled, one_hop = np.concatenate([labelled, added]), np.concatenate([one_hop, near])
        self._field = Field(labelled, one_hop, two_hops, propagated)
        self._targets = np.ascontiguousarray(np.concatenate([self._targets, answers]))

    def train(self, epochs: int) -> Floats:
        steps = (self._epochs + 1, self._epochs + 1 + epochs)
        self._epochs += epochs
        return kernels.train(
            self._operators,
            self._field,
            self._targets,
            self._multilabel,
            self._weights,
            self._work,
            steps,
            self._rates,
            self._seed,
        )

    def logits(self, nodes: Nodes | None = None) -> Floats:
        # Column-major, so that numpy's reductions over the few classes run along whole columns.
        logits = kernels.predict(self._operators, self._whole_graph, self._weights, self._work).T
        return logits if nodes is None else logits[nodes]

    def representation(self) -> Floats:
        first = self._weights.first.value
        kernels.first_layer(self._operators, self._whole_graph, first, self._work)
        return self._work.hidden[:-1, : self._hidden].copy()

    def fork(self) -> Self:
        fork = copy.copy(self)
        fork._weights = self._weights.copy()
        fork._reached = self._reached.copy()
        fork._propagated = self._field.propagated  # without room, so it is copied before it grows
        return fork

    def _propagate(self, near: Rows) -> Matrix:
        """The field's propagated features, with those of `near` appended."""
        held = self._field.propagated
        size = len(held) + len(near)
        if size > len(self._propagated):
            self._propagated = np.zeros((2 * size, held.shape[1]), np.float32)
            self._propagated[: len(held)] = held
        first, features = self._operators.first, self._operators.features
        pack_product(first, near, features, self._propagated[len(held) : size])
        return self._propagated[:size]
