"""Define the base class of the networks that run on DGL blocks, and build one from a seed."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from pydantic import ValidationError

from graph_al.utils.errors import UserError
from graph_al.utils.settings import describe_error

_GENERATOR_LOCK = threading.RLock()


class Classifier(torch.nn.Module):
    """Classifies a node from its neighbourhood of `hops` steps, which it receives as DGL blocks.

    A subclass is built from the numbers of features and of classes. The blocks have self-loops,
    and `srcdata["norm"]` and `dstdata["norm"]` hold 1 / sqrt(degree + 1) from the whole graph.
    """

    hops: int

    def forward(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """Compute the logits.

        Args:
            blocks: one for each hop, the outermost first.
            features: those of the first block's source nodes.

        Returns:
            A row for each of the last block's destination nodes.
        """
        raise NotImplementedError

    def represent(self, blocks: Sequence[Any], features: torch.Tensor) -> torch.Tensor:
        """Return the last hidden layer, for strategies that measure distances; else the logits."""
        return self(blocks, features)


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Seed torch's global generator, which modules draw from, and restore it afterwards."""
    generator = torch.default_generator
    with _GENERATOR_LOCK:
        state = generator.get_state()
        generator.manual_seed(seed)
        try:
            yield
        finally:
            generator.set_state(state)


def build_module(
    factory: Callable[[int, int], Classifier], features: int, classes: int, seed: int
) -> Classifier:
    """Build a module with seeded initial weights. An invalid setting raises a `UserError`."""
    try:
        with seeded_torch(seed):
            return factory(features, classes)
    except ValidationError as error:
        raise UserError(f"Bad classifier setting: {describe_error(error)}") from error
