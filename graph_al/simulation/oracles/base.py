"""The interface of an oracle."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.task import Indicators


@dataclass
class Panel:
    """Those who answer in one run. Each time that a node is asked for, it goes to the next."""

    names: Sequence[str | None]
    answers: Indicators  # (annotators, N, C)
    turns: NDArray[np.int64]  # (N,): who gets each node next
    answers_again: bool = False

    def answer(self, nodes: Nodes) -> tuple[Indicators, list[str | None]]:
        """Their answers, and who gave each."""
        who = self.turns[nodes]
        self.turns[nodes] = (who + 1) % len(self.names)
        return self.answers[who, nodes], [self.names[own] for own in who]


class Oracle(ABC):
    """Answers a run's questions. Scores are taken on the true labels, whatever it says."""

    @property
    def note(self) -> str:
        """What a reader of the scores has to know about the answers."""
        return ""

    @abstractmethod
    def answers(self, data: LabelledGraph, rng: np.random.Generator) -> Indicators:
        """Return what it would say of each node, as (N, C) indicators.

        They are drawn before the first question, so a node gets the same answer under every
        strategy, and comparisons stay paired.
        """

    def panel(self, data: LabelledGraph, rng: np.random.Generator) -> Panel:
        """Return who answers in a run: by default one annotator, without a name."""
        return Panel([None], self.answers(data, rng)[None], np.zeros(len(data.graph), np.int64))
