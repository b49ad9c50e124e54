"""Active graph embedding (Cai, Zheng and Chang 2017)."""

import numpy as np
from pydantic import NonNegativeFloat, model_validator

from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.criteria import Criterion, percentiles, pool_scores
from graph_al.utils.settings import DropRate, Fraction, settings


@settings
class AGE(Strategy):
    """A weighted sum of the percentiles of entropy, centrality and density.

    Without fixed `weights`, centrality gets γ ~ Beta(1, 1.005 − basef^t) at query t, and the other
    two share the rest: the untrained classifier is trusted little at first.
    """

    basef: Fraction
    damping: DropRate
    weights: dict[Criterion, NonNegativeFloat] | None

    @model_validator(mode="after")
    def _check(self) -> "AGE":
        if self.weights is not None and not any(self.weights.values()):
            raise ValueError("at least one of the weights must be positive")
        return self

    def select(self, view: View, count: int) -> Nodes:
        scores = np.zeros(len(view.pool))
        for criterion, weight in (self.weights or self._scheduled_weights(view)).items():
            view.log(f"weight/{criterion}", weight)
            if weight:
                scores += weight * percentiles(pool_scores(criterion, view, self.damping))
        return view.best(scores, count)

    def _scheduled_weights(self, view: View) -> dict[Criterion, float]:
        gamma = view.rng.beta(1, 1.005 - self.basef**view.step)
        return {"entropy": (1 - gamma) / 2, "centrality": gamma, "density": (1 - gamma) / 2}
