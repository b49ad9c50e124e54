"""What the strategies on the Bayesian model share: their belief, their draws, their exploring."""

import numpy as np

from graph_al.bayes.exploration import farthest
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.graph import Nodes
from graph_al.strategies.base import View


def current_belief(view: View, directions: int) -> BayesianLinearModel:
    if "belief" not in view.memory:
        view.memory["belief"] = BayesianLinearModel.on(
            view.graph, view.task, directions, view.hints
        )
    belief = view.memory["belief"]
    belief.hold(view.labelled, view.answers, view.weights)
    return belief


def sample(rng: np.random.Generator, nodes: Nodes, most: int) -> Nodes:
    """In random order, which also breaks ties."""
    return rng.choice(nodes, min(most, len(nodes)), replace=False)


def share_of(view: View, count: int, share: float) -> int:
    """Rounded up or down by chance, so that small batches get their share in the long run."""
    return min(int(share * count + view.rng.random()), count)


def with_explorers(
    view: View, belief: BayesianLinearModel, picks: Nodes, count: int, candidates: int
) -> Nodes:
    """`picks`, filled up to `count` with nodes unlike all that were asked for."""
    if not (missing := count - len(picks)):
        return picks
    drawn = sample(view.rng, view.pool, max(candidates, 4 * missing) + len(picks))
    asked = np.append(view.pending, picks)
    return np.append(picks, farthest(belief, drawn[~np.isin(drawn, picks)], asked, missing))
