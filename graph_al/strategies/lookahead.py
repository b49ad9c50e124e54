"""Bayesian look-ahead: ask for the answer that would settle most of the undecided nodes."""

import numpy as np
from pydantic import PositiveInt

from graph_al.bayes.belief import Belief
from graph_al.bayes.foresight import Foresight
from graph_al.data.graph import Nodes
from graph_al.settings import settings
from graph_al.strategies.base import Strategy, View


@settings
class Lookahead(Strategy):
    """It keeps a model of its own, and so never waits for the classifier.

    Each query draws `candidates` from the pool and `witnesses` from the graph, which makes its
    cost independent of the graph's size.
    """

    candidates: PositiveInt
    witnesses: PositiveInt
    directions: PositiveInt

    def select(self, view: View, count: int) -> Nodes:
        belief = current_belief(view, self.directions)
        for name, share in belief.basis.shares.items():
            view.log(f"trust/{name}", share)
        # Where neighbours are unlike, the model is often wrong and the best of many candidates is
        # an oddity. The best of a few stays near to a random sample.
        considered = round(self.candidates ** np.interp(belief.homophily, (0, 1), (0.25, 1)))
        candidates = sample(view.rng, view.pool, max(considered, 4 * count))
        witnesses = sample(view.rng, view.graph.target_nodes, self.witnesses)
        foresight = Foresight(belief, candidates, witnesses)
        picks: list[int] = []
        for _ in range(count):
            gains = foresight.gains()
            gains[picks] = -np.inf
            picks.append(int(gains.argmax()))
            foresight.assume(picks[-1])
        return candidates[picks]


def current_belief(view: View, directions: int) -> Belief:
    if "belief" not in view.memory:
        view.memory["belief"] = Belief.on(view.graph, view.task, directions)
    belief = view.memory["belief"]
    known = len(belief.nodes)
    belief.add(view.labelled[known:], view.answers[known:])
    return belief


def sample(rng: np.random.Generator, nodes: Nodes, most: int) -> Nodes:
    """In random order, which also breaks ties."""
    return rng.choice(nodes, min(most, len(nodes)), replace=False)
