"""What a classifier is, and what training one looks like from outside."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, Self

import torch

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats, Indicators


class Classifier(torch.nn.Module):
    """A DGL module that looks `hops` steps away from a node.

    `forward` gets one block per hop, outermost first, and the features of the first block's source
    nodes. It returns the logits of the last block's destination nodes. Blocks have self-loops, and
    `srcdata["norm"]` and `dstdata["norm"]` hold 1 / sqrt(degree + 1) from the whole graph.
    """

    hops: int

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def represent(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """The last hidden layer, for strategies that measure distances; by default the logits."""
        return self(blocks, features)


# Called with the numbers of features and of classes.
ClassifierFactory = Callable[[int, int], Classifier]


class Model(Protocol):
    """A classifier in training on one graph."""

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        """Put more nodes into the loss."""

    def train(self, epochs: int) -> Floats:
        """Carry on training; returns the loss before each step."""

    def logits(self) -> Floats:
        """(N, C), without dropout."""

    def representation(self) -> Floats:
        """(N, H): the last hidden layer, without dropout."""

    def fork(self) -> Self:
        """A copy whose training leaves this one as it is."""


_GLOBAL_GENERATOR = threading.RLock()


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Modules draw from torch's global generator: borrow it, and hand it back as it was."""
    generator = torch.default_generator
    with _GLOBAL_GENERATOR:
        state = generator.get_state()
        generator.manual_seed(seed)
        try:
            yield
        finally:
            generator.set_state(state)
