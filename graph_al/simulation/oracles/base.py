"""An oracle answers a simulation's queries through one or more simulated annotators."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.task import Indicators


@dataclass
class OracleTeam:
    """Holds one run's annotators. Each repeated query of a node goes to the next annotator.

    Attributes:
        names: each annotator's name, or None for an anonymous one.
        answers: (annotators, N, C) indicators of what each annotator says of each node.
        next_annotator: (N,) the index of the annotator who gets each node next.
        ask_again: whether the learner may query a node that already has a vote.
    """

    names: Sequence[str | None]
    answers: Indicators
    next_annotator: NDArray[np.int64]
    ask_again: bool = False

    def answer(self, nodes: Nodes) -> tuple[Indicators, list[str | None]]:
        """Return the answers for `nodes` and who gave each, and pass the nodes on to the next."""
        indices = self.next_annotator[nodes]
        self.next_annotator[nodes] = (indices + 1) % len(self.names)
        return self.answers[indices, nodes], [self.names[i] for i in indices]


class Oracle(ABC):
    """Answers a run's queries. Runs are scored on the true labels, whatever it answers."""

    @property
    def note(self) -> str:
        """Return a remark on the answers for the report of the scores, or an empty string."""
        return ""

    @abstractmethod
    def answers(self, data: LabelledGraph, rng: np.random.Generator) -> Indicators:
        """Return the oracle's answer for every node, as (N, C) indicators.

        Answers are drawn before the first query, so a node gets the same answer under every
        strategy, and comparisons stay paired.
        """

    def team(self, data: LabelledGraph, rng: np.random.Generator) -> OracleTeam:
        """Return the annotators of one run: by default a single anonymous one."""
        first = np.zeros(len(data.graph), np.int64)
        return OracleTeam([None], self.answers(data, rng)[None], first)
