"""The compiled trainer for the GCN, which works on the labelled nodes' receptive field alone."""

import copy
from threading import get_ident
from typing import Self

import numpy as np
import scipy.sparse as sp

from graph_al.classifiers import engine_kernels as kernels
from graph_al.classifiers.engine_kernels import Activations, Field, Operators, Rounded, Weights
from graph_al.classifiers.engine_outputs import WholeGraph, before_relu, predict
from graph_al.classifiers.gcn_start import Start
from graph_al.classifiers.inputs import Norm, prepare_inputs
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.kernels.adam import Parameter
from graph_al.kernels.dense import pack_product
from graph_al.kernels.fixed import Fixed
from graph_al.kernels.lanes import LINE, padded
from graph_al.kernels.linear import Matrix, Rows, Sparse
from graph_al.kernels.pairs import HAS_PAIRS
from graph_al.kernels.sliced import sliced, sliced_transpose

_DENSE = 0.05  # from this share of non-zero features on, dense rows of one hop beat sparse of two
_SPARSE_COST = 1.5  # of an entry of a sliced matrix, in entries of a dense one
_SLICING_EPOCHS = 2  # what slicing a row costs, in the epochs over which it pays back
_FIXING_EPOCHS, _FIXING_SIZE = 30, 50_000  # from which on fixed point pays for the conversion
_NOBODY = np.empty(0, np.uint32)
_NOTHING = Fixed(np.empty((0, 0), np.int32), np.empty(0, np.float32))
_UNROUNDED = Rounded(_NOTHING, _NOTHING, _NOBODY)


def _operators(graph: Graph, norm: Norm, centre: bool) -> Operators:
    """Centring costs no code in the kernels: Â(X − 1μᵀ) = [Â, −Â1] [X; μᵀ].

    So the centre is one more node, number N, which every node draws on in the first layer.
    """
    inputs, propagation = graph.derived(prepare_inputs, norm, centre), graph.propagation
    features = sp.vstack([inputs.rows, sp.csr_array(inputs.centre[None])], format="csr")
    first = sp.hstack([propagation, sp.csr_array(-propagation.sum(axis=1)[:, None])], format="csr")
    return Operators(Sparse.of(features), Sparse.of(first), Sparse.of(propagation))


def _whole_graph(graph: Graph, norm: Norm, centre: bool) -> WholeGraph:
    features, first, second = graph.derived(_operators, norm, centre)
    with_centre = np.arange(len(graph) + 1, dtype=np.uint32)
    nodes, width = with_centre[:-1], graph.features.shape[1]
    dense = len(nodes) * width <= _SPARSE_COST * (len(features.values) + len(first.values))
    propagated = np.zeros((len(nodes) * dense, width), np.float32)
    pack_product(first, nodes[: len(propagated)], features, propagated)
    two_hops, one_hop = (_NOBODY, _NOBODY) if dense else (with_centre, nodes)
    inputs = sliced(features, two_hops)
    if width <= 2**16:  # a prediction waits for memory, and these are a fifth of what it reads
        inputs = inputs._replace(columns=inputs.columns.astype(np.uint16))
    return WholeGraph(nodes, inputs, sliced(first, one_hop), sliced(second, nodes), propagated)


def _scratch(graph: Graph, hidden: int, classes: int, _thread: int) -> tuple[Activations, Matrix]:
    """The models of one thread share it: fresh pages would cost more than a prediction."""
    work = Activations(*(padded(len(graph) + 1, hidden) for _ in Activations._fields))
    return work, padded(len(graph), classes, LINE)


class CompiledGCN:
    def __init__(
        self,
        start: Start,
        graph: Graph,
        task: Task,
        scaling: tuple[Norm, bool],
        learning_rate: float,
        weight_decay: float,
        seed: int,
    ) -> None:
        self._graph, self._task, self._scaling, self._seed = graph, task, scaling, seed
        self._rates = (learning_rate, weight_decay, start.dropout)
        first, second = Parameter.of(start.first), Parameter.of(start.second.T)
        bias = Parameter.of(np.zeros((1, task.num_classes), np.float32))
        self._weights = Weights(first, second, bias, start.learns_bias)
        self._width, self._hidden = start.first.shape
        self._dense = graph.features.nnz >= _DENSE * len(graph) * self._width
        self._propagated = np.empty((0, self._width), np.float32)  # with room to grow
        blank = sliced(self._operators.features, _NOBODY)
        centre = np.array([len(graph)] * (not self._dense), np.uint32)
        self._field = Field(_NOBODY, _NOBODY, centre, 0, blank, blank, self._propagated)
        self._unsliced_work = 0  # rows times epochs, since the field was last sliced
        self._reached = np.zeros((2, len(graph) + 1), bool)
        self._reached[1, centre] = True
        self._targets = np.empty((0, task.num_classes), bool)
        self._epochs = 0
        self._logits: Floats | None = None  # of the present weights

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        added, operators = nodes.astype(np.uint32), self._operators
        field, near = self._field, kernels.reach(operators.second, added, self._reached[0])
        if self._dense:
            field = field._replace(propagated=self._propagate(near))
        else:
            far = kernels.reach(operators.first, near, self._reached[1])
            field = field._replace(two_hops=np.concatenate([field.two_hops, far]))
        self._field = field._replace(
            nodes=np.concatenate([field.nodes, added]),
            one_hop=np.concatenate([field.one_hop, near]),
        )
        self._targets = np.ascontiguousarray(np.concatenate([self._targets, answers]))

    def train(self, epochs: int) -> Floats:
        self._slice_if_it_pays(epochs)
        steps = (self._epochs + 1, self._epochs + 1 + epochs)
        self._epochs, self._logits = self._epochs + epochs, None
        return kernels.train(
            self._operators,
            self._field,
            self._rounded(epochs),
            self._targets,
            self._task.multilabel,
            self._weights,
            self._scratch[0],
            steps,
            self._rates,
            self._seed,
        )

    def logits(self, nodes: Nodes | None = None) -> Floats:
        if self._logits is None:
            # Column-major, so that numpy's reductions over the few classes run along whole columns.
            self._logits = predict(self._whole_graph, self._weights, *self._scratch).T
            self._logits.flags.writeable = False
        return self._logits if nodes is None else self._logits.T.take(nodes, axis=1).T

    def representation(self) -> Floats:
        work = self._scratch[0]
        before_relu(self._whole_graph, self._weights.first.value, work)
        return np.maximum(work.hidden[:-1, : self._hidden], 0)

    def fork(self) -> Self:
        fork = copy.copy(self)
        fork._weights = self._weights.copy()
        fork._reached = self._reached.copy()
        fork._propagated = self._field.propagated  # without room, so it is copied before it grows
        return fork

    @property
    def _operators(self) -> Operators:
        return self._graph.derived(_operators, *self._scaling)

    @property
    def _whole_graph(self) -> WholeGraph:
        return self._graph.derived(_whole_graph, *self._scaling)

    @property
    def _scratch(self) -> tuple[Activations, Matrix]:
        return self._graph.derived(_scratch, self._hidden, self._task.num_classes, get_ident())

    def _rounded(self, epochs: int) -> Rounded:
        """Fixed point serves long trainings on large dense fields, if dropout drowns its noise."""
        rows, dropout = self._field.propagated, self._rates[2]
        if not (HAS_PAIRS and dropout and epochs >= _FIXING_EPOCHS and rows.size >= _FIXING_SIZE):
            return _UNROUNDED
        return Rounded(Fixed.of(rows), Fixed.of(rows.T), np.arange(self._width, dtype=np.uint32))

    def _slice_if_it_pays(self, epochs: int) -> None:
        """Slice anew once the rows that came since have lost as much time as that takes."""
        rows, features = self._field.two_hops, self._operators.features
        self._unsliced_work += epochs * (len(rows) - self._field.settled)
        if self._unsliced_work > _SLICING_EPOCHS * len(rows):
            self._unsliced_work = 0
            self._field = self._field._replace(
                settled=len(rows),
                features=sliced(features, rows[1:]),  # the centre's full row would pad its slice
                by_feature=sliced_transpose(features, rows, self._width),
            )

    def _propagate(self, near: Rows) -> Matrix:
        """The field's propagated features, with those of `near` appended."""
        held = self._field.propagated
        size = len(held) + len(near)
        if size > len(self._propagated):
            self._propagated = np.zeros((2 * size, self._width), np.float32)
            self._propagated[: len(held)] = held
        room, operators = self._propagated[len(held) : size], self._operators
        if len(known := self._whole_graph.propagated):
            room[:] = known[near]
        else:
            pack_product(operators.first, near, operators.features, room)
        return self._propagated[:size]
