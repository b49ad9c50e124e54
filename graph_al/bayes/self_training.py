"""A second opinion on each node, from its own features alone.

Where neighbours nearly settle the classes, least squares has little left for a node's own features
to explain, and so overlooks the few nodes that differ from those around them. A few answers are too
few to learn those features from, so the core's guesses at thousands of nodes teach them instead.
"""

from typing import NamedTuple

import numpy as np

from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.task import Floats
from graph_al.features.node_sample import FeaturePCA

_FOLDS = 5
_SHARPNESS = 3  # of the core's guesses
_SHRINKAGE = 0.25  # of the mean variance, added to each
_LEAST_VARIANCE = 1e-6  # for features that are all alike


class SelfTrainedLDA(NamedTuple):
    """A node's scores are its own features times `weights`, plus `offsets`."""

    weights: Floats  # (F, C)
    offsets: Floats  # (C,)
    left_out: Floats  # (n, C): each answered node's scores, taught without its fold of the answers


def self_trained_lda(belief: BayesianLinearModel) -> SelfTrainedLDA:
    """Linear discriminant analysis of the surveyed nodes, in the classes that the core guesses."""
    folds = np.arange(len(belief.nodes)) % _FOLDS
    omitted = [folds == fold for fold in range(_FOLDS)]
    teachers = np.array([*map(belief.weights_without, omitted), belief.posterior.weights])
    weights, offsets = _discriminants(belief.survey.spread, _guesses(belief, teachers))
    own = belief.channels.wide_rows(belief.nodes)[:, 0]
    left_out = np.empty(belief.answers.shape, np.float32)
    for fold, members in enumerate(omitted):
        left_out[members] = own[members] @ weights[fold] + offsets[fold]
    return SelfTrainedLDA(weights[-1], offsets[-1], left_out)


def _guesses(belief: BayesianLinearModel, teachers: Floats) -> Floats:
    """(T, C, n): for each (K, C) weights of the core, the surveyed nodes' chances of each class."""
    survey = belief.survey
    odds = teachers.mT @ belief.in_basis(survey.rows).T + belief.hinted(survey.nodes).T
    odds -= odds.max(axis=1, keepdims=True)
    odds *= _SHARPNESS
    np.exp(np.maximum(odds, -30, out=odds), out=odds)  # denormals would be slow
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _discriminants(spread: FeaturePCA, chances: Floats) -> tuple[Floats, Floats]:
    """(T, F, C) weights and (T, C) offsets of each class's log likelihood.

    The covariance within the classes is the whole one less that of their means, which has rank C.
    So Woodbury's identity inverts it.
    """
    teachers, classes, count = chances.shape
    sizes = chances.sum(axis=2, keepdims=True) + 1
    sums = chances.reshape(-1, count) @ spread.deviations
    means = sums.reshape(teachers, classes, -1) / sizes
    variances = spread.variances + _SHRINKAGE * spread.variances.mean() + _LEAST_VARIANCE
    whitened = (means @ spread.axes / variances @ spread.axes.T).mT
    between = sizes / count * (means @ whitened)
    weights = whitened @ np.linalg.inv(np.eye(classes, dtype=np.float32) - between)
    return weights, -np.einsum("tcf,tfc->tc", spread.mean + means / 2, weights)
