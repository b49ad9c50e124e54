"""A search for the members of one class."""

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from graph_al.bayes.calibration import Calibrated
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.graph import Nodes
from graph_al.presets import conf_default
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.sampling import current_belief, sample, share_of, with_explorers
from graph_al.utils.settings import settings

_SCANNED = 100_000
_EXPLORING = 0.1  # the least share of the picks
_HOPEFUL = 0.05  # less likely nodes give way to exploring, in up to half of the picks
_HINTED = 0.5  # the share of picks that follow the class's name, while no member is known


@settings
class Search(Strategy):
    """Asks for the likeliest members of class `column`, and for nodes unlike all answered ones."""

    column: NonNegativeInt
    candidates: PositiveInt = conf_default("strategy", "lookahead", "candidates")
    directions: PositiveInt = conf_default("strategy", "lookahead", "directions")

    def select(self, view: View, count: int) -> Nodes:
        belief, picks = current_belief(view, self.directions), np.empty(0, np.int64)
        if view.answers[:, self.column].any():
            picks = self._likeliest(view, belief, count - share_of(view, count, _EXPLORING))
        elif view.hints is not None and (hinted := share_of(view, count, _HINTED)):
            picks = view.best(view.hints[view.pool, self.column], hinted)
        return with_explorers(view, belief, picks, count, self.candidates)

    def _likeliest(self, view: View, belief: BayesianLinearModel, count: int) -> Nodes:
        nodes, model = self._scanned(view, belief, count), Calibrated(belief)
        scores = model.scores(nodes)
        chances = view.task.probabilities(model.typical_logits(scores))[:, self.column]
        count = min(count, max(int(np.sum(chances >= _HOPEFUL)), share_of(view, count, 0.5)))
        return nodes[np.lexsort((-scores[:, self.column], -chances))[:count]]

    def _scanned(self, view: View, belief: BayesianLinearModel, count: int) -> Nodes:
        """The pool or, on a large graph, a part of it with the members' neighbours."""
        nodes = sample(view.rng, view.pool, max(_SCANNED, count))
        near = belief.channels.local_rows(view.labelled[view.answers[:, self.column]]).indices
        return np.append(nodes, np.setdiff1d(near[np.isin(near, view.pool)], nodes)[:_SCANNED])
