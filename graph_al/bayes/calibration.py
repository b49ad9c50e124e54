"""Turn latent scores into calibrated probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # it loads `optimize` on first use, which most jobs never make
from scipy.special import log_softmax, logit

from graph_al.bayes.gaussian_process import GaussianProcess
from graph_al.bayes.kernel_variances import Doubles
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.bayes.self_training import self_trained_lda
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

_MIN_GP_LABELS = 50  # with fewer, the linear model predicts as well as the Gaussian process
# The inverse temperature's prior median at a homophily of 0 and of 1, and the std of its logarithm.
_INVERSE_TEMPERATURES, _LOG_PRIOR_STD = (1.3, 2.4), 0.3
_OFFSET_PRIOR_STD = 0.15
_LDA_PRIOR_MEAN, _LDA_PRIOR_STD = 0.2, 0.3
_MAX_Z = 30.0  # in prior stds; it keeps the search from overflowing
_ZERO_SHOT_SCALE = 1.5  # the factor on the hints while no node is labelled
# Small chunks stay in the processor's cache, but many labels make regions, which share a chunk.
_MIN_CHUNK, _MAX_CHUNK = 1024, 4096
_MAX_PROBABILITY = 0.995  # a linear model's probabilities can leave [0, 1]


class CalibratedModel:
    """Gives the logits of the linear model or, from 50 labels on, of the Gaussian process.

    A logit is the standardised score times an inverse temperature, plus a weighted self-trained
    LDA score, plus an offset. Those parameters maximise the leave-one-out likelihood.

    Attributes:
        linear: the fitted linear model.
        slope: the rise of a typical node's logit with its score.
    """

    def __init__(self, linear: BayesianLinearModel) -> None:
        has_many = len(linear.nodes) >= _MIN_GP_LABELS
        self.linear, self._regression = linear, GaussianProcess(linear) if has_many else linear
        scores, stds = self._regression.leave_one_out()
        self._typical_std = np.float32(np.median(stds) if len(scores) else 1)
        self._lda = self_trained_lda(linear) if has_many and not linear.task.multilabel else None
        lda_scores = self._lda.out_of_fold if self._lda else np.zeros_like(scores)
        self._inverse_temperature, lda_weight, self._offsets = _fit_calibration(
            linear, scores / stds, lda_scores
        )
        self.slope = float(self._inverse_temperature / self._typical_std)
        self._lda_weight = np.float32(lda_weight / self.slope)
        self._leave_one_out = scores + self._lda_weight * lda_scores, stds

    def scores(self, nodes: Nodes) -> Floats:
        """Return the nodes' (n, C) latent scores, with the LDA's part."""
        return self._map_chunks(lambda chunk: self._predict(chunk)[0], nodes)

    def logits(self, nodes: Nodes) -> Floats:
        """Return the nodes' (n, C) logits."""
        hints, task = self.linear.hints, self.linear.task
        if hints is not None and not len(self.linear.nodes):
            # In a multi-label task, a node is taken to have about one label.
            offset = np.float32(task.multilabel * np.log(task.num_classes))
            return _ZERO_SHOT_SCALE * hints[nodes] - offset
        return self._map_chunks(lambda chunk: self._to_logits(*self._predict(chunk)), nodes)

    def typical_logits(self, scores: Floats) -> Floats:
        """Return the logits of nodes with these scores and the median predictive variance."""
        return self._to_logits(scores, self._typical_std)

    def leave_one_out_logits(self) -> Floats:
        """Return each training node's logits as predicted from all the other labels."""
        return self._to_logits(*self._leave_one_out)

    def _predict(self, nodes: Nodes) -> tuple[Floats, Floats]:
        if not (self._lda and isinstance(self._regression, GaussianProcess)):
            return self._regression.predict(nodes)
        scores = self._regression.scores(nodes, self._lda_weight * self._lda.weights)
        return scores + self._lda_weight * self._lda.offsets, self._regression.predictive_std

    def _to_logits(self, scores: Floats | Doubles, stds: Any) -> Floats:
        if self.linear.task.multilabel:
            probabilities = self.linear.to_probabilities(scores)
            return logit(np.clip(probabilities, 1 - _MAX_PROBABILITY, _MAX_PROBABILITY))
        return (scores * (self._inverse_temperature / stds) + self._offsets).astype(np.float32)

    def _map_chunks(self, compute: Callable[[Nodes], Floats], nodes: Nodes) -> Floats:
        rows = np.empty((len(nodes), self.linear.task.num_classes), np.float32)
        size = min(max(len(self.linear.nodes) // 2, _MIN_CHUNK), _MAX_CHUNK)
        for start in range(0, len(nodes), size):
            rows[start : start + size] = compute(nodes[start : start + size])
        return rows


def _fit_calibration(
    linear: BayesianLinearModel, z_scores: Doubles, lda_scores: Floats | Doubles
) -> tuple[float, float, Doubles]:
    """Return the MAP inverse temperature, LDA weight and class offsets for held-out scores."""
    offsets = np.zeros(linear.task.num_classes)
    if linear.task.multilabel:
        return 1, 0, offsets
    inverse_temperature = np.interp(linear.channels.homophily, (0, 1), _INVERSE_TEMPERATURES)
    prior_mean = np.r_[np.log(inverse_temperature), _LDA_PRIOR_MEAN, offsets]
    prior_std = np.r_[_LOG_PRIOR_STD, _LDA_PRIOR_STD, offsets + _OFFSET_PRIOR_STD]
    weights, targets = linear.sample_weight[:, None], linear.targets

    def loss_and_gradient(z: Doubles) -> tuple[float, Doubles]:
        point = prior_mean + prior_std * z
        scaled = np.exp(point[0]) * z_scores
        logs = log_softmax(scaled + point[1] * lda_scores + point[2:], axis=1)
        errors = weights * (np.exp(logs) - targets)
        gradient = np.r_[np.vdot(errors, scaled), np.vdot(errors, lda_scores), errors.sum(axis=0)]
        return z @ z / 2 - (weights * logs * targets)[targets > 0].sum(), prior_std * gradient + z

    bounds = np.tile([-_MAX_Z, _MAX_Z], (len(prior_mean), 1))
    bounds[1, 0] = -_LDA_PRIOR_MEAN / _LDA_PRIOR_STD  # the LDA's weight is never negative
    best = scipy.optimize.minimize(loss_and_gradient, 0 * prior_mean, jac=True, bounds=bounds)
    point = prior_mean + prior_std * best.x
    return float(np.exp(point[0])), float(point[1]), point[2:]
