"""The method of an example paper. `docs/how-to/your-paper.md` walks through this folder."""

from dataclasses import dataclass

import numpy as np

from graph_al import Strategy, View


@dataclass(frozen=True)
class UnsureHubs(Strategy):
    """Picks nodes with a small margin between two classes, favouring those of high degree."""

    hub_weight: float
    supports_multilabel = False  # a job then refuses graphs with several labels for a node

    def select(self, view: View, count: int) -> np.ndarray:
        second, first = np.sort(view.probabilities()[view.pool], axis=1)[:, -2:].T
        ratio = second / first
        return view.best(ratio * (1 + view.graph.degrees[view.pool]) ** self.hub_weight, count)
