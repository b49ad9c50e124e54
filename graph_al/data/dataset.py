"""Graphs with their ground truth. Only oracles and scorers get to hold these."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import NonNegativeInt, model_validator

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.utils.array_cache import digest
from graph_al.utils.errors import UserError
from graph_al.utils.settings import settings


class OwnSplit(NamedTuple):
    """Masks that came with the data. One that marks no node leaves that part to the protocol."""

    train: NDArray[np.bool_]
    validation: NDArray[np.bool_]
    test: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    name: str
    graph: Graph
    task: Task
    labels: Indicators
    fixed_test: Nodes | None = None
    fixed_validation: Nodes | None = None
    fixed_pool: Nodes | None = None
    known: NDArray[np.bool_] | None = None  # a multi-label row of zeros may be an answer, or none
    class_names: list[str] | None = None
    cut_from: str = ""  # the signature of the graph that this one is a part of
    hints: Floats | None = None  # (N, C) guesses from the classes' names, which use no label

    @property
    def signature(self) -> str:
        """Equal for graphs that share labels, so that no policy is trained on a scored one."""
        return self.cut_from or self.graph.signature

    def with_split(self, split: OwnSplit) -> "LabelledGraph":
        """Nodes without a label are left out of every part."""
        if (np.sum(split, axis=0) > 1).any():
            raise UserError(f"A node of {self.name} is in two parts of its split.")
        parts = (np.flatnonzero(mask & self.answerable) for mask in split)
        pool, validation, test = (nodes if len(nodes) else None for nodes in parts)
        if test is None and split.test.any():
            raise UserError(f"No test node of {self.name} has a label, so none can be scored.")
        return replace(self, fixed_pool=pool, fixed_validation=validation, fixed_test=test)

    @property
    def split_key(self) -> str:
        return digest(self.fixed_test, self.fixed_validation, self.fixed_pool, self.known)

    @classmethod
    def of(
        cls, name: str, graph: Graph, labels: ArrayLike, fixed_test: Nodes | None = None
    ) -> "LabelledGraph":
        """From (N,) classes, where a negative or NaN one is unknown, or from (N, C) indicators."""
        given = np.asarray(labels)
        if given.ndim not in (1, 2) or len(given) != len(graph):
            raise ValueError(f"labels of shape {given.shape} do not fit {len(graph)} nodes")
        if given.ndim == 2 and given.shape[1] > 1:
            if not np.isin(given, (0, 1)).all():
                raise ValueError("a matrix of labels must hold only 0 and 1")
            return cls(name, graph, Task(given.shape[1], True), given == 1, fixed_test)
        given = given.ravel()
        classes = np.unique(given[given >= 0] if given.dtype.kind in "if" else given)
        if len(classes) < 2:
            raise ValueError("the labels hold fewer than two classes")
        if classes.dtype.kind == "f" and (classes % 1).any():
            raise ValueError("the labels are fractions, not classes")
        return cls(name, graph, Task(len(classes), False), given[:, None] == classes, fixed_test)

    @property
    def answerable(self) -> NDArray[np.bool_]:
        """Which nodes have a known label."""
        return self._answerable.copy()

    @cached_property
    def _answerable(self) -> NDArray[np.bool_]:
        if self.known is not None:
            return self.known
        return np.logical_or(self.labels.any(axis=1), self.task.multilabel)


@dataclass(frozen=True)
class Dataset:
    """The graphs to evaluate on and, in a family, those that train and validate a policy.

    `note` goes with every score: it says how the data differ from a benchmark that they resemble.
    """

    name: str
    targets: list[LabelledGraph]
    sources: list[LabelledGraph] = field(default_factory=list)
    validation: list[LabelledGraph] = field(default_factory=list)
    note: str = ""


class DatasetReader(ABC):
    """What a `conf/dataset` file instantiates."""

    @abstractmethod
    def load(self) -> Dataset: ...


@settings
class Roles:
    """Which members of a family, by position, train a policy, validate it and test it."""

    train: list[NonNegativeInt]
    validation: list[NonNegativeInt]
    test: list[NonNegativeInt]

    @model_validator(mode="after")
    def _check(self) -> "Roles":
        if not self.test or len(set(self.members)) < len(self.members):
            raise ValueError("roles need a test graph, and no graph may have two roles")
        return self

    @property
    def members(self) -> list[int]:
        return self.train + self.validation + self.test

    def assign(self, name: str, members: Any) -> Dataset:
        """`members[i]` is the family's i-th graph."""
        test, train, validation = (
            [members[position] for position in role]
            for role in (self.test, self.train, self.validation)
        )
        return Dataset(name, test, train, validation)
