"""The default oracle is never wrong."""

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.data.task import Indicators
from graph_al.simulation.oracles.base import Oracle
from graph_al.utils.settings import settings


@settings
class Truth(Oracle):
    """Answers with the true labels, as benchmarks assume."""

    def answers(self, data: LabelledGraph, rng: np.random.Generator) -> Indicators:
        """Return the true labels."""
        return data.labels
