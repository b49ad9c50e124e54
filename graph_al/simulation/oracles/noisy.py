"""The noisy oracle adds uniform label noise."""

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.data.task import Indicators
from graph_al.simulation.oracles.base import Oracle
from graph_al.utils.settings import Fraction, settings


@settings
class Noisy(Oracle):
    """Answers wrongly at random.

    A wrong answer is any other class, with equal probability. In a multi-label task it is the true
    answer with one uniformly drawn label flipped.

    Attributes:
        error_rate: the probability that a node gets a wrong answer.
    """

    error_rate: Fraction

    @property
    def note(self) -> str:
        """Return a sentence that gives the error rate."""
        return f"{100 * self.error_rate:g}% of the nodes get a wrong answer."

    def answers(self, data: LabelledGraph, rng: np.random.Generator) -> Indicators:
        """Return the true labels, with a random share of them corrupted."""
        answers, classes = data.labels.copy(), data.task.num_classes
        wrong = np.flatnonzero(rng.random(len(answers)) < self.error_rate)
        if data.task.multilabel:
            answers[wrong, rng.integers(classes, size=len(wrong))] ^= True
        else:
            others = answers[wrong].argmax(axis=1) + rng.integers(1, classes, len(wrong))
            answers[wrong] = others[:, None] % classes == np.arange(classes)
        return answers
