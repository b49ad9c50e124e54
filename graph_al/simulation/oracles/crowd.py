"""The crowd oracle simulates several annotators of different reliability."""

from typing import Annotated

import numpy as np
from pydantic import Field

from graph_al.data.dataset import LabelledGraph
from graph_al.data.task import Indicators
from graph_al.simulation.oracles.base import Oracle, OracleTeam
from graph_al.simulation.oracles.noisy import Noisy
from graph_al.utils.settings import Fraction, settings


@settings
class Crowd(Oracle):
    """Gives each node to a random annotator, who makes mistakes as `Noisy` does.

    Attributes:
        error_rates: each annotator's probability of a wrong answer.
        ask_again: whether the learner may query a node again, which then goes to the next
            annotator.
    """

    error_rates: Annotated[list[Fraction], Field(min_length=1)]
    ask_again: bool

    @property
    def note(self) -> str:
        """Return a sentence that gives the error rates."""
        rates = ", ".join(f"{100 * rate:g}%" for rate in self.error_rates)
        return f"The annotators get {rates} of their nodes wrong."

    def answers(self, data: LabelledGraph, rng: np.random.Generator) -> Indicators:
        """Return the first annotator's answer for every node."""
        return self.team(data, rng).answer(np.arange(len(data.graph)))[0]

    def team(self, data: LabelledGraph, rng: np.random.Generator) -> OracleTeam:
        """Draw each annotator's answers, and who gets each node first."""
        first = rng.integers(len(self.error_rates), size=len(data.graph))
        answers = [Noisy(error_rate=rate).answers(data, rng) for rate in self.error_rates]
        names = [f"annotator_{number}" for number in range(1, len(answers) + 1)]
        return OracleTeam(names, np.array(answers), first, self.ask_again)
