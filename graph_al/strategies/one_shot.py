"""One-shot strategies choose a whole budget's nodes at once, without reading any answer."""

from abc import abstractmethod

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View


class OneShotStrategy(Strategy):
    """Plans all picks up to the budget, and hands them out batch by batch.

    Past the budget it plans for as many labels again. The plan for a small budget is not a prefix
    of the plan for a larger one.
    """

    @abstractmethod
    def plan(self, view: View, count: int) -> Nodes:
        """Return `count` distinct nodes of `view.pool` that complement `view.labelled`."""

    def select(self, view: View, count: int) -> Nodes:
        """Return the next planned nodes that are still in the pool, replanning if too few are."""
        plan = view.memory.get("plan", view.pool[:0])
        plan = plan[np.isin(plan, view.pool)]
        if len(plan) < count:
            left = view.budget - len(view.labelled)
            wanted = max(left if left > 0 else view.budget, count)
            plan = self.plan(view, min(wanted, len(view.pool)))
        view.memory["plan"] = plan
        return plan[:count]
