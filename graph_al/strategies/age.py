"""AGE, active graph embedding, mixes three query criteria (Cai, Zheng and Chang, 2017)."""

import numpy as np
from pydantic import NonNegativeFloat, model_validator

from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.criteria import Criterion, percentiles, score_pool
from graph_al.utils.settings import Damping, Fraction, settings


@settings
class AGE(Strategy):
    """Ranks the pool by a weighted sum of the percentiles of entropy, centrality and density.

    Without fixed `weights`, centrality gets γ ~ Beta(1, 1.005 − basef^t) at query t, and the other
    two share the rest, so the untrained classifier counts for little at first (Cai, Zheng and
    Chang, 2017).

    Attributes:
        basef: the schedule's decay rate per query. The lower it is, the sooner entropy and density
            count.
        damping: the damping factor of PageRank, which measures centrality.
        weights: a fixed weight for each criterion, or None to follow the schedule.
    """

    basef: Fraction
    damping: Damping
    weights: dict[Criterion, NonNegativeFloat] | None

    @model_validator(mode="after")
    def _check_weights(self) -> "AGE":
        if self.weights is not None and not any(self.weights.values()):
            raise ValueError("at least one of the weights must be positive")
        return self

    def select(self, view: View, count: int) -> Nodes:
        """Return the pool nodes with the highest weighted sum, and log the weights."""
        scores = np.zeros(len(view.pool))
        for criterion, weight in (self.weights or self._draw_weights(view)).items():
            view.log(f"weight/{criterion}", weight)
            if weight:
                scores += weight * percentiles(score_pool(criterion, view, self.damping))
        return view.best(scores, count)

    def _draw_weights(self, view: View) -> dict[Criterion, float]:
        gamma = view.rng.beta(1, 1.005 - self.basef**view.step)
        return {"entropy": (1 - gamma) / 2, "centrality": gamma, "density": (1 - gamma) / 2}
