"""The interface of an oracle."""

from abc import ABC, abstractmethod

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.data.task import Indicators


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
