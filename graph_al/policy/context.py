"""What the pretrained policy knows of the graph and the answers as a whole."""

import numpy as np

from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.task import Floats
from graph_al.features.channels import SMOOTH
from graph_al.policy.node_features import NodeFeatures

# Each measure with its usual value and range, which bring it to about unit scale.
_MEASURES = {
    "spent": (1.3, 0.9),  # the logarithm of the answers per class
    "evenness": (0.8, 0.2),  # of the answers' classes
    "foreseen": (0.25, 0.25),  # how much better than chance each answer follows from the others
    "trust/smooth": (0.35, 0.2),
    "trust/own": (0.07, 0.07),
    "trust/community": (0.07, 0.07),
    "trust/role": (0.07, 0.07),
    "trust/noise": (0.35, 0.12),
    "homophily": (0.7, 0.35),
    "classes": (1.4, 0.55),  # their logarithm
    "multilabel": (0.0, 1.0),
    "degree": (2.0, 0.8),  # the mean of the logarithms
    "hubs": (0.75, 0.25),  # their deviation
}
CONTEXT_FEATURES = ("always", *_MEASURES)
_CENTRES, _SCALES = np.array(list(_MEASURES.values()), np.float32).T
_FARTHEST = 2.5  # a graph unlike all sources counts as the oddest of them
_UNHEARD = 5  # answers at chance that `foreseen` starts from


class ContextFeatures:
    """The measures of `CONTEXT_FEATURES` for a belief, as it is now."""

    def __init__(self, belief: BayesianLinearModel, traits: NodeFeatures) -> None:
        task, shares = belief.task, belief.basis.shares
        self._classes = task.num_classes
        counts = belief.answers.sum(axis=0) + 0.1
        smooth = sum(shares[name] for name in SMOOTH)
        others = (shares.get(name, 0) for name in ("own", "community", "role", "noise"))
        self._lasting = [
            counts.sum() ** 2 / (counts @ counts) / self._classes,
            _foreseen(belief),
            *(smooth, *others),
            *(belief.homophily, np.log(self._classes), task.multilabel),
            *traits.log_degrees,
        ]

    def after(self, answers: int) -> Floats:
        """With so many answers given or awaited."""
        measures = np.array([np.log(answers / self._classes + 0.5), *self._lasting], np.float32)
        scaled = np.clip((measures - _CENTRES) / _SCALES, -_FARTHEST, _FARTHEST)
        return np.append(np.float32(1), scaled)


def _foreseen(belief: BayesianLinearModel) -> float:
    """The correlation of the answers with their forecasts."""
    if not len(belief.nodes):
        return 0.0
    forecasts, targets = belief.left_out()[0], belief.targets
    lengths = np.linalg.norm(forecasts) * np.linalg.norm(targets) + 1e-6
    return float(np.vdot(forecasts, targets) / lengths * len(targets) / (len(targets) + _UNHEARD))
