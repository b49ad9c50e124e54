"""Fit a linear discriminant on the nodes' raw features, by self-training.

Where neighbours nearly settle the classes, least squares has little left for a node's raw features
to explain, and so overlooks the few nodes that differ from those around them. The labels are too
few to learn those features from, so the linear model pseudo-labels thousands of nodes.
"""

from typing import NamedTuple

import numpy as np

from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.task import Floats
from graph_al.features.node_sample import FeaturePCA

_FOLDS = 5
_INVERSE_TEMPERATURE = 3  # of the pseudo-labels
_SHRINKAGE = 0.25  # this share of the mean variance is added to each variance
_MIN_VARIANCE = 1e-6  # for features that are all alike


class SelfTrainedLDA(NamedTuple):
    """Scores a node as its raw features times `weights`, plus `offsets`."""

    weights: Floats  # (F, C)
    offsets: Floats  # (C,)
    out_of_fold: Floats  # (n, C): each training node's scores, fitted without its fold's labels


def self_trained_lda(model: BayesianLinearModel) -> SelfTrainedLDA:
    """Fit linear discriminant analysis to the model's pseudo-labels of a sample of nodes."""
    folds = np.arange(len(model.nodes)) % _FOLDS
    masks = [folds == fold for fold in range(_FOLDS)]
    teachers = np.array([*map(model.mean_without, masks), model.posterior.mean])
    weights, offsets = _fit_discriminants(model.node_sample.pca, _pseudo_label(model, teachers))
    raw = model.channels.feature_rows(model.nodes)[:, 0]
    out_of_fold = np.empty(model.targets.shape, np.float32)
    for fold, mask in enumerate(masks):
        out_of_fold[mask] = raw[mask] @ weights[fold] + offsets[fold]
    return SelfTrainedLDA(weights[-1], offsets[-1], out_of_fold)


def _pseudo_label(model: BayesianLinearModel, teachers: Floats) -> Floats:
    """Return the sampled nodes' (T, C, n) probabilities under T sets of (K, C) weights."""
    sample = model.node_sample
    scores = teachers.mT @ model.project(sample.rows).T + model.hint_scores(sample.nodes).T
    scores -= scores.max(axis=1, keepdims=True)
    scores *= _INVERSE_TEMPERATURE
    np.exp(np.maximum(scores, -30, out=scores), out=scores)  # denormals would be slow
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _fit_discriminants(pca: FeaturePCA, probabilities: Floats) -> tuple[Floats, Floats]:
    """Return the (T, F, C) weights and (T, C) offsets of each class's log likelihood.

    The within-class covariance is the total one less that of the class means, which has rank C.
    So Woodbury's identity inverts it.
    """
    teachers, classes, count = probabilities.shape
    sizes = probabilities.sum(axis=2, keepdims=True) + 1
    sums = probabilities.reshape(-1, count) @ pca.deviations
    means = sums.reshape(teachers, classes, -1) / sizes
    variances = pca.variances + _SHRINKAGE * pca.variances.mean() + _MIN_VARIANCE
    whitened = (means @ pca.axes / variances @ pca.axes.T).mT
    between = sizes / count * (means @ whitened)
    weights = whitened @ np.linalg.inv(np.eye(classes, dtype=np.float32) - between)
    return weights, -np.einsum("tcf,tfc->tc", pca.mean + means / 2, weights)
