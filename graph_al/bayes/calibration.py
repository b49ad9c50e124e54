"""From latent scores to probabilities that mean what they say."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # it loads `optimize` on first use, which most jobs never make
from scipy.special import log_softmax, logit

from graph_al.bayes.gaussian_process import GaussianProcess, predictor
from graph_al.bayes.kernel_variances import Doubles
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.bayes.self_training import self_trained_lda
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

# The sharpness that we expect before any answer, where edges join unlike nodes and where they join
# like ones, and the deviation of its logarithm.
_EXPECTED, _DOUBT = (1.3, 2.4), 0.3
_OFFSET_DOUBT = 0.15
_EXPECTED_HEED, _HEED_DOUBT = 0.2, 0.3  # the factor on the second opinion
_FARTHEST = 30.0  # in deviations; it keeps the search from overflowing
_UNCHECKED = 1.5  # the factor on the hints before any answer, when nothing else can be said
# The least rows at once stay in the processor's cache. Many answers make regions, which share them.
_LEAST_ROWS, _MOST_ROWS = 1024, 4096
_SUREST = 0.995  # a linear model's probabilities can leave [0, 1]


class Calibrated:
    """The model with its probabilities.

    Standard scores are sharpened, joined by a second opinion and moved, so as best to predict each
    answer from all the others.

    Attributes:
        slope: by how much a typical node's logit rises with its score.
    """

    def __init__(self, belief: BayesianLinearModel) -> None:
        self.belief, self.predictor = belief, predictor(belief)
        scores, deviations = self.predictor.left_out()
        self._typical = np.float32(np.median(deviations) if len(scores) else 1)
        is_grown = self.predictor is not belief and not belief.task.multilabel
        self._own = self_trained_lda(belief) if is_grown else None
        own = self._own.left_out if self._own else np.zeros_like(scores)
        self._sharpness, heed, self._offsets = _fitted(belief, scores / deviations, own)
        self.slope = float(self._sharpness / self._typical)
        self._heed = np.float32(heed / self.slope)
        self._left_out = scores + self._heed * own, deviations

    def scores(self, nodes: Nodes) -> Floats:
        return self._by_parts(lambda part: self._forecast(part)[0], nodes)

    def logits(self, nodes: Nodes) -> Floats:
        hints, task = self.belief.hints, self.belief.task
        if hints is not None and not len(self.belief.nodes):
            # Of several labels, a node is taken to have about one.
            return _UNCHECKED * hints[nodes] - np.float32(
                task.multilabel * np.log(task.num_classes)
            )
        return self._by_parts(lambda part: self._logits(*self._forecast(part)), nodes)

    def typical_logits(self, scores: Floats) -> Floats:
        """For nodes with these scores, of which the model is as sure as of most."""
        return self._logits(scores, self._typical)

    def left_out(self) -> Floats:
        """The logits of each answered node, from all the other answers."""
        return self._logits(*self._left_out)

    def _forecast(self, nodes: Nodes) -> tuple[Floats, Floats]:
        if not (self._own and isinstance(self.predictor, GaussianProcess)):
            return self.predictor.forecast(nodes)
        scores = self.predictor.scores(nodes, self._heed * self._own.weights)
        return scores + self._heed * self._own.offsets, self.predictor.deviation

    def _logits(self, scores: Floats | Doubles, deviations: Any) -> Floats:
        if self.belief.task.multilabel:
            return logit(np.clip(self.belief.label_chances(scores), 1 - _SUREST, _SUREST))
        return (scores * (self._sharpness / deviations) + self._offsets).astype(np.float32)

    def _by_parts(self, compute: Callable[[Nodes], Floats], nodes: Nodes) -> Floats:
        rows = np.empty((len(nodes), self.belief.task.num_classes), np.float32)
        size = min(max(len(self.belief.nodes) // 2, _LEAST_ROWS), _MOST_ROWS)
        for first in range(0, len(nodes), size):
            rows[first : first + size] = compute(nodes[first : first + size])
        return rows


def _fitted(
    belief: BayesianLinearModel, standard: Doubles, own: Floats | Doubles
) -> tuple[float, float, Doubles]:
    """The sharpness, the factor on the second opinion, and each class's offset."""
    offsets = np.zeros(belief.task.num_classes)
    if belief.task.multilabel:
        return 1, 0, offsets
    start = np.r_[np.log(np.interp(belief.homophily, (0, 1), _EXPECTED)), _EXPECTED_HEED, offsets]
    doubts = np.r_[_DOUBT, _HEED_DOUBT, offsets + _OFFSET_DOUBT]
    weights = belief.weights[:, None]

    def loss(departures: Doubles) -> tuple[float, Doubles]:
        point = start + doubts * departures
        sharpened = np.exp(point[0]) * standard
        logs = log_softmax(sharpened + point[1] * own + point[2:], axis=1)
        errors = weights * (np.exp(logs) - belief.answers)
        slope = np.r_[np.vdot(errors, sharpened), np.vdot(errors, own), errors.sum(axis=0)]
        misfit = departures @ departures / 2 - (weights * logs)[belief.answers].sum()
        return misfit, doubts * slope + departures

    bounds = np.tile([-_FARTHEST, _FARTHEST], (len(start), 1))
    bounds[1, 0] = -_EXPECTED_HEED / _HEED_DOUBT  # the opinion is never turned round
    point = start + doubts * scipy.optimize.minimize(loss, 0 * start, jac=True, bounds=bounds).x
    return float(np.exp(point[0])), float(point[1]), point[2:]
