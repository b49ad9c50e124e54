"""Strategies that have to be trained before they can pick."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import partial
from typing import Any

import numpy as np

from graph_al.data.cache import digest
from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.parallel import Workers
from graph_al.policy.policy import History, Policy
from graph_al.simulation import Setup
from graph_al.strategies.base import Strategy


@dataclass(frozen=True)
class Trained:
    """A strategy that is ready for one target graph, and what it took."""

    strategy: Strategy
    target_labels_seen: list[int] = field(default_factory=list)
    source_labels_seen: dict[str, int] = field(default_factory=dict)
    history: History = field(default_factory=dict)
    policy: Policy | None = None


class Trainable(ABC):
    @abstractmethod
    def train(self, dataset: Dataset, setup: Setup, workers: Workers) -> list[Trained]:
        """One result for each of `dataset.targets`."""


def derived_seed(*path: int) -> int:
    """A seed of its own for each place in a training, far from the small ones of scored runs."""
    return int(np.random.SeedSequence(path).generate_state(1, np.uint64)[0])


def describe(value: Any) -> Any:
    """Settings as plain data, for cache keys and records."""
    if isinstance(value, partial):
        return [describe(value.func), describe(value.keywords)]
    if is_dataclass(value) and not isinstance(value, type):
        return describe(asdict(value))
    if isinstance(value, dict):
        return {key: describe(item) for key, item in value.items()}
    if callable(value):
        return f"{value.__module__}.{value.__qualname__}"
    return value


def training_data_key(data: LabelledGraph, setup: Setup) -> str:
    """Identifies what training can see of a graph, which leaves out its test labels."""
    test = setup.test_nodes(data)
    return digest(data.name, data.graph.content_key, np.delete(data.labels, test, axis=0), test)
