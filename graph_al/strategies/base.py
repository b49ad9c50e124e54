"""The interface of a query strategy."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Goal, Indicators, Task
from graph_al.utils.errors import UserError


@dataclass(frozen=True)
class View:
    """All that a strategy may know. Nodes are positions in the graph, 0..N-1.

    Attributes:
        pool: the nodes that may be picked, in ascending order.
        labelled: the answered nodes, in the order of their answers.
        answers: (len(labelled), C) indicators.
        probabilities: returns the classifier's (N, C) outputs, training it first if need be.
        representation: returns the classifier's (N, H) last hidden layer, likewise.
        budget: how many labels are planned in all. The user may go past it.
        step: how many queries came before this one.
        rng: the source of all randomness.
        memory: whatever the strategy keeps from query to query within one run.
        log: records a named number for this step, to be tracked.
        goal: what the user wants most: "accuracy", or "balanced" for macro-F1.
        weights: what each answer counts for, where annotators differ; a sound one counts 1.
        hints: (N, C) scores that were guessed without any answer, as from the classes' names.
        pending: nodes that were asked for and await their answers. They are not in the pool.
    """

    graph: Graph
    task: Task
    pool: Nodes
    labelled: Nodes
    answers: Indicators
    probabilities: Callable[[], Floats]
    representation: Callable[[], Floats]
    budget: int
    step: int
    rng: np.random.Generator
    memory: dict[str, Any]
    log: Callable[[str, float], None]
    goal: Goal = "accuracy"
    weights: NDArray[np.float64] | None = None
    hints: Floats | None = None
    pending: Nodes = field(default_factory=lambda: np.empty(0, np.int64))

    def best(self, scores: NDArray[Any], count: int) -> Nodes:
        """The `count` pool nodes of highest score, best first; `scores` runs along the pool.

        Ties are broken at random, since the order of the nodes often follows their classes.
        """
        cutoff = scores.max() if count == 1 else np.partition(scores, -count)[-count]
        (contenders,) = (scores >= cutoff).nonzero()
        if len(contenders) == 1:
            return self.pool[contenders]
        self.rng.shuffle(contenders)
        ranked = np.argsort(-scores[contenders].astype(float), kind="stable")
        return self.pool[contenders[ranked[:count]]]


class Strategy(ABC):
    """Holds settings only, so that one instance can serve many runs at once."""

    supports_multilabel = True

    @abstractmethod
    def select(self, view: View, count: int) -> Nodes:
        """Exactly `count` distinct nodes of `view.pool`, which holds at least that many."""

    def check(self, graph: Graph, task: Task) -> None:
        """Raise a `UserError` if the strategy cannot serve this graph and task."""
        if task.multilabel and not self.supports_multilabel:
            raise UserError(
                f"{type(self).__name__} does not support multi-label tasks. "
                "Choose another strategy."
            )
