"""Define what all compiled networks share: their labels, their epochs and their cached logits."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from graph_al.classifiers.base import SampleWeight
from graph_al.classifiers.compiled.initial_weights import TorchDraws
from graph_al.classifiers.compiled.input_layer import InputLayer
from graph_al.classifiers.compiled.operands import NO_ROWS
from graph_al.classifiers.network import normalise_weights
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Targets, Task, cast_hard_labels
from graph_al.features.network_inputs import Norm
from graph_al.kernels.adam import Parameter
from graph_al.kernels.dropout import step_key
from graph_al.kernels.linalg import Indices, Matrix
from graph_al.kernels.networks.losses import differentiate_loss

Adam = tuple[int, float, float]  # a step's number, the learning rate and the weight decay


class CompiledNetwork(ABC):
    """Implements `Network` without torch, and trains on the labelled nodes' receptive field alone.

    `copy` duplicates the attributes that are a `Parameter` or an `InputLayer`. A subclass replaces
    its other attributes, and never changes them in place.
    """

    def __init__(
        self,
        options: Any,
        graph: Graph,
        task: Task,
        scaling: tuple[Norm, bool],
        learning_rate: float,
        weight_decay: float,
        seed: int,
    ) -> None:
        self._graph, self._task, self._scaling, self._seed = graph, task, scaling, seed
        self._rates, self._dropout = (learning_rate, weight_decay), getattr(options, "dropout", 0.0)
        self.is_stochastic = self._dropout > 0
        self._nodes, self._targets = NO_ROWS, np.empty((0, task.num_classes), bool)
        self._epochs = 0
        self._logits: Floats | None = None  # of the present weights
        self._build(options, TorchDraws(seed))

    def add(self, nodes: Nodes, targets: Targets) -> None:
        added = nodes.astype(np.uint32)
        self._nodes = np.concatenate([self._nodes, added])
        targets = cast_hard_labels(targets)  # the kernels for floats round differently
        self._targets = np.ascontiguousarray(np.concatenate([self._targets, targets]))
        if len(added):
            self._grow_field(added)

    def train(self, epochs: int, sample_weight: SampleWeight | None = None) -> Floats:
        if not epochs:
            return np.empty(0, np.float32)
        steps = range(self._epochs + 1, self._epochs + 1 + epochs)
        self._epochs, self._logits = self._epochs + epochs, None
        return self._train(steps, normalise_weights(sample_weight, len(self._targets)))

    def logits(self, nodes: Nodes | None = None) -> Floats:
        if self._logits is None:
            # Column-major, so that numpy's reductions over the few classes run along whole columns.
            self._logits = np.asfortranarray(self._predict())
            self._logits.flags.writeable = False
        return self._logits if nodes is None else self._logits.T.take(nodes, axis=1).T

    @abstractmethod
    def sample_logits(self, rng: np.random.Generator) -> Floats:
        """Return the (N, C) logits of one pass with dropout."""

    @abstractmethod
    def embed(self) -> Floats:
        """Return what the torch module's `represent` would."""

    def extended(self, graph: Graph) -> Self:
        other = self.copy()
        other._graph, other._logits = graph, None
        for part in vars(other).values():
            if isinstance(part, InputLayer):
                part.graph = graph
        return other

    def copy(self) -> Self:
        other = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, Parameter | InputLayer):
                setattr(other, name, part.copy())
        return other

    @abstractmethod
    def _build(self, options: Any, draws: TorchDraws) -> None:
        """Create the layers, and draw their weights in the order in which the torch module does."""

    @abstractmethod
    def _grow_field(self, added: Indices) -> None:
        """Extend the receptive field to these nodes, which were just appended to `_nodes`."""

    @abstractmethod
    def _train(self, steps: range, sample_weight: Floats) -> Floats:
        """Take the steps of these numbers, and return the loss before each."""

    @abstractmethod
    def _predict(self) -> Floats:
        """Return the (N, C) logits, without dropout."""

    def _drop(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Return `values` after dropout, for a sample."""
        keep = np.float32(1 - self._dropout)
        factors: Any = (rng.random(values.shape, np.float32) < keep) / keep
        return values * factors


class SteppedNetwork(CompiledNetwork):
    """Runs the loop over the epochs in Python, which calls a kernel for each layer."""

    def _train(self, steps: range, sample_weight: Floats) -> Floats:
        losses = np.empty(len(steps), np.float32)
        labels = self._targets, sample_weight, self._task.multilabel
        with np.errstate(all="ignore"):  # divergence is reported by the estimator
            for epoch, step in enumerate(steps):
                logits, saved = self._forward(step_key(self._seed, step))
                grads = np.array(logits[:, : self._task.num_classes].T, order="C")
                losses[epoch] = differentiate_loss(grads, *labels)
                self._update(grads.T, saved, (step, *self._rates))
        return losses

    @abstractmethod
    def _forward(self, key: int) -> tuple[Matrix, Any]:
        """Return the labelled nodes' logits, which may be padded, and what `_update` needs.

        `key` seeds the dropout masks.
        """

    @abstractmethod
    def _update(self, grads: Matrix, saved: Any, adam: Adam) -> None:
        """Backpropagate the (n, C) gradient of the logits, and take an Adam step."""
