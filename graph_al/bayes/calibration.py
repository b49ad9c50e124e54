"""From latent scores to probabilities that mean what they say."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logit

from graph_al.bayes.belief import Belief
from graph_al.bayes.process import predictor
from graph_al.bayes.trust import Doubles
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

# The sharpness that we expect before any answer, where edges join unlike nodes and where they join
# like ones, and the deviation of its logarithm.
_EXPECTED, _DOUBT = (1.3, 2.4), 0.2
_OFFSET_DOUBT = 0.15
_ROWS_AT_ONCE = 4096
_SUREST = 0.995  # a linear model's probabilities can leave [0, 1]


class Calibrated:
    """The model with its probabilities.

    Standard scores are sharpened and moved so as best to predict each answer from all the others.

    Attributes:
        slope: by how much a typical node's logit rises with its score.
    """

    def __init__(self, belief: Belief) -> None:
        self.belief, self.predictor = belief, predictor(belief)
        self._sharpness, self._offsets = 1.0, np.zeros(belief.task.num_classes)
        self._left_out = scores, deviations = self.predictor.left_out()
        if not belief.task.multilabel:
            self._sharpness, self._offsets = _fitted(belief, scores / deviations)
        self._typical = np.float32(np.median(deviations) if len(scores) else 1)
        self.slope = float(self._sharpness / self._typical)

    def scores(self, nodes: Nodes) -> Floats:
        return self._by_parts(self.predictor.scores, nodes)

    def logits(self, nodes: Nodes) -> Floats:
        return self._by_parts(lambda part: self._logits(*self.predictor.forecast(part)), nodes)

    def typical_logits(self, scores: Floats) -> Floats:
        """For nodes with these scores, of which the model is as sure as of most."""
        return self._logits(scores, self._typical)

    def left_out(self) -> Floats:
        """The logits of each answered node, from all the other answers."""
        return self._logits(*self._left_out)

    def _logits(self, scores: Floats | Doubles, deviations: Any) -> Floats:
        if self.belief.task.multilabel:
            return logit(np.clip(self.belief.label_chances(scores), 1 - _SUREST, _SUREST))
        return (scores * (self._sharpness / deviations) + self._offsets).astype(np.float32)

    def _by_parts(self, compute: Callable[[Nodes], Floats], nodes: Nodes) -> Floats:
        rows = np.empty((len(nodes), self.belief.task.num_classes), np.float32)
        for first in range(0, len(nodes), _ROWS_AT_ONCE):
            rows[first : first + _ROWS_AT_ONCE] = compute(nodes[first : first + _ROWS_AT_ONCE])
        return rows


def _fitted(belief: Belief, standard: Doubles) -> tuple[float, Doubles]:
    expected = np.log(np.interp(belief.homophily, (0, 1), _EXPECTED))
    start = np.append(expected, np.zeros(belief.task.num_classes))
    doubts = np.append(_DOUBT, np.full(belief.task.num_classes, _OFFSET_DOUBT))
    weights = belief.weights[:, None]

    def loss(departures: Doubles) -> tuple[float, Doubles]:
        point = start + doubts * departures
        sharpened = np.exp(point[0]) * standard
        logs = log_softmax(sharpened + point[1:], axis=1)
        errors = weights * (np.exp(logs) - belief.answers)
        slope = np.append(np.vdot(errors, sharpened), errors.sum(axis=0))
        misfit = departures @ departures / 2 - (weights * logs)[belief.answers].sum()
        return misfit, doubts * slope + departures

    point = start + doubts * minimize(loss, 0 * start, jac=True, method="L-BFGS-B").x
    return float(np.exp(point[0])), point[1:]
