"""The method of an example paper. `docs/your-paper.md` walks through this folder."""

from dataclasses import dataclass

import numpy as np

from graph_al import Strategy, View


@dataclass(frozen=True)
class UnsureHubs(Strategy):
    """Asks for close calls, and the more so the more neighbours they have."""

    hub_weight: float
    supports_multilabel = False

    def select(self, view: View, count: int) -> np.ndarray:
        second, first = np.sort(view.probabilities()[view.pool], axis=1)[:, -2:].T
        doubt = second / first
        return view.best(doubt * (1 + view.graph.degrees[view.pool]) ** self.hub_weight, count)
