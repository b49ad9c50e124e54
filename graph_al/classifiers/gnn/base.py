"""What a neural classifier is, and how one is built from a seed."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from pydantic import ValidationError

from graph_al.utils.errors import UserError
from graph_al.utils.settings import explain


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


def build_network(
    factory: Callable[[int, int], Classifier], features: int, classes: int, seed: int
) -> Classifier:
    try:
        with seeded_torch(seed):
            return factory(features, classes)
    except ValidationError as error:
        raise UserError(f"Bad classifier setting: {explain(error)}") from error
