"""Several annotators, some of whom are often wrong."""

from typing import Annotated

import numpy as np
from pydantic import Field

from graph_al.data.dataset import LabelledGraph
from graph_al.data.task import Indicators
from graph_al.simulation.oracles.base import Oracle, Panel
from graph_al.simulation.oracles.noisy import Noisy
from graph_al.utils.settings import Fraction, settings


@settings
class Crowd(Oracle):
    """An annotator for each of `error_rates`, who errs as `Noisy` does.

    A node goes to one of them at random and, if the learner may `ask_again`, then to the next.
    """

    error_rates: Annotated[list[Fraction], Field(min_length=1)]
    ask_again: bool

    @property
    def note(self) -> str:
        rates = ", ".join(f"{100 * rate:g}%" for rate in self.error_rates)
        return f"The annotators get {rates} of their nodes wrong."

    def answers(self, data: LabelledGraph, rng: np.random.Generator) -> Indicators:
        return self.panel(data, rng).answer(np.arange(len(data.graph)))[0]

    def panel(self, data: LabelledGraph, rng: np.random.Generator) -> Panel:
        first = rng.integers(len(self.error_rates), size=len(data.graph))
        answers = [Noisy(error_rate=rate).answers(data, rng) for rate in self.error_rates]
        names = [f"annotator_{number}" for number in range(1, len(answers) + 1)]
        return Panel(names, np.array(answers), first, self.ask_again)
