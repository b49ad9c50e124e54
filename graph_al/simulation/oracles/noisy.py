"""An oracle that is sometimes wrong."""

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.data.task import Indicators
from graph_al.simulation.oracles.base import Oracle
from graph_al.utils.settings import Fraction, settings


@settings
class Noisy(Oracle):
    """Gets a share `error_rate` of the nodes wrong.

    A wrong answer is any other class, with equal chances. In a multi-label task it is the true
    answer with one label, drawn likewise, added or left out.
    """

    error_rate: Fraction

    @property
    def note(self) -> str:
        return f"{100 * self.error_rate:g}% of the nodes get a wrong answer."

    def answers(self, data: LabelledGraph, rng: np.random.Generator) -> Indicators:
        answers, classes = data.labels.copy(), data.task.num_classes
        wrong = np.flatnonzero(rng.random(len(answers)) < self.error_rate)
        if data.task.multilabel:
            answers[wrong, rng.integers(classes, size=len(wrong))] ^= True
        else:
            others = answers[wrong].argmax(axis=1) + rng.integers(1, classes, len(wrong))
            answers[wrong] = others[:, None] % classes == np.arange(classes)
        return answers
