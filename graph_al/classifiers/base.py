"""What training a classifier looks like from outside, whatever the engine."""

from abc import ABC, abstractmethod
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task


class Model(Protocol):
    """A classifier in training on one graph."""

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        """Put more nodes into the loss."""

    def train(self, epochs: int) -> Floats:
        """Carry on training; returns the loss before each step."""

    def logits(self, nodes: Nodes | None = None) -> Floats:
        """(n, C) for these nodes, or for all; without dropout."""

    def representation(self) -> Floats:
        """(N, H): the last hidden layer, without dropout."""

    def fork(self) -> Self:
        """A copy whose training leaves this one as it is."""


class Weighing(ABC):
    """A `Model` that can use more than the bare answers."""

    @abstractmethod
    def weigh(self, weights: NDArray[np.float64] | None, hints: Floats | None) -> None:
        """Take a weight for each answer so far, and (N, C) guesses, as a `View` holds them."""


class ClosedForm(ABC):
    """A classifier without epochs or random draws, which the trainer therefore leaves alone."""

    @abstractmethod
    def start(self, graph: Graph, task: Task) -> Model:
        """Return the model before any answer."""
