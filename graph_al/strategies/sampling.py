"""Draw random candidates, and fill a batch with exploring picks."""

import numpy as np

from graph_al.bayes.exploration import farthest_first
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.graph import Nodes
from graph_al.strategies.base import View


def sample(rng: np.random.Generator, nodes: Nodes, limit: int) -> Nodes:
    """Draw up to `limit` distinct nodes, in a random order that also breaks later ties."""
    return rng.choice(nodes, min(limit, len(nodes)), replace=False)


def random_round(view: View, count: int, share: float) -> int:
    """Round `share` × `count` stochastically, so that small batches get their share on average."""
    return min(int(share * count + view.rng.random()), count)


def fill_by_exploring(
    view: View, model: BayesianLinearModel, picks: Nodes, count: int, num_candidates: int
) -> Nodes:
    """Extend `picks` to `count` nodes, with those least like all nodes that were asked for.

    They are chosen from a random sample of about `num_candidates` pool nodes.
    """
    if not (missing := count - len(picks)):
        return picks
    drawn = sample(view.rng, view.pool, max(num_candidates, 4 * missing) + len(picks))
    asked = np.append(view.pending, picks)
    return np.append(picks, farthest_first(model, drawn[~np.isin(drawn, picks)], asked, missing))
