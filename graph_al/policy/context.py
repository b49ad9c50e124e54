"""Describe the graph and the labels as a whole, for the pretrained policy."""

import numpy as np

from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.task import Floats
from graph_al.features.channels import DIFFUSED_CHANNELS
from graph_al.policy.node_statistics import NodeStatistics

# Each feature with its usual value and range, which bring it to about unit scale.
_SCALING = {
    "spent": (1.3, 0.9),  # the logarithm of the labels per class
    "evenness": (0.8, 0.2),  # of the labels' classes
    "foreseen": (0.25, 0.25),  # the correlation of the labels with their leave-one-out scores
    "trust/smooth": (0.35, 0.2),  # this and the next four are shares of the prior variance
    "trust/own": (0.07, 0.07),
    "trust/community": (0.07, 0.07),
    "trust/role": (0.07, 0.07),
    "trust/noise": (0.35, 0.12),
    "homophily": (0.7, 0.35),
    "classes": (1.4, 0.55),  # the logarithm of their number
    "multilabel": (0.0, 1.0),
    "degree": (2.0, 0.8),  # the mean of the log degrees
    "hubs": (0.75, 0.25),  # their standard deviation
}
CONTEXT_FEATURES = ("always", *_SCALING)
_CENTRES, _SCALES = np.array(list(_SCALING.values()), np.float32).T
_MAX_Z = 2.5  # a graph unlike all source graphs counts as the most extreme of them
_PRIOR_LABELS = 5  # the correlation is shrunk towards zero as if by so many labels


class ContextFeatures:
    """Computes the `CONTEXT_FEATURES` of a fitted linear model."""

    def __init__(self, model: BayesianLinearModel, statistics: NodeStatistics) -> None:
        task, shares = model.task, model.basis.variance_shares
        self._classes = task.num_classes
        counts = model.targets.sum(axis=0) + 0.1
        self._fixed = [
            counts.sum() ** 2 / (counts @ counts) / self._classes,
            _leave_one_out_correlation(model),
            sum(shares[name] for name in DIFFUSED_CHANNELS),
            *(shares.get(name, 0) for name in ("own", "community", "role", "noise")),
            *(model.channels.homophily, np.log(self._classes), task.multilabel),
            *statistics.log_degree_moments,
        ]

    def at(self, num_labels: int) -> Floats:
        """Return the scaled features once so many labels are given or pending."""
        values = np.array([np.log(num_labels / self._classes + 0.5), *self._fixed], np.float32)
        return np.append(np.float32(1), np.clip((values - _CENTRES) / _SCALES, -_MAX_Z, _MAX_Z))


def _leave_one_out_correlation(model: BayesianLinearModel) -> float:
    if not (count := len(model.nodes)):
        return 0.0
    scores, targets = model.leave_one_out()[0], model.standardised_targets
    norms = np.linalg.norm(scores) * np.linalg.norm(targets) + 1e-6
    return float(np.vdot(scores, targets) / norms * count / (count + _PRIOR_LABELS))
