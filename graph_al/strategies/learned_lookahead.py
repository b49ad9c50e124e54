"""Pick by look-ahead with a learned correction, as the pretrained policy does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from graph_al.bayes.acquisition import VarianceReduction
from graph_al.bayes.linear_model import BayesianLinearModel, width_factor_for
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.policy.context import ContextFeatures
from graph_al.policy.correction import CANDIDATE_FEATURES, CorrectedVarianceReduction
from graph_al.policy.node_statistics import node_statistics_of
from graph_al.strategies.base import View
from graph_al.strategies.lookahead import BaseLookahead, CandidatePlan

_TRAINED_PER_CLASS = 20  # by twice as many labels, the correction has faded out
# These make the last two weights about as strong as those of the candidate features.
_EXPONENT_SCALE, _HUB_SCALE = 0.5, 0.1
_MAX_HUB_SHARE = 0.2  # of the candidates


@dataclass(frozen=True, eq=False)
class LearnedLookahead(BaseLookahead):
    """Reranks look-ahead's best candidates. With weights of zero it picks as `Lookahead` does.

    Attributes:
        compute_weights: maps the context features, which describe the run so far, to a weight for
            each candidate feature and two more, which set the numbers of candidates and of hubs
            among them. `graph_al.policy.correction.WEIGHTS` gives their order.
    """

    compute_weights: Callable[[Floats], Floats]

    # Saved policies were trained with these, so they are no settings. `Lookahead` explains them.
    candidates = witnesses = 1000
    directions = 64

    def _plan_candidates(self, view: View, model: BayesianLinearModel) -> CandidatePlan:
        """Let the learned weights set how many candidates are drawn, and how they are scored."""
        plain, num_classes = super()._plan_candidates(view, model), view.task.num_classes
        if len(view.labelled) >= 2 * _TRAINED_PER_CLASS * num_classes:
            return plain
        features = node_statistics_of(view.graph, width_factor_for(num_classes))
        context, width = ContextFeatures(model, features), len(CANDIDATE_FEATURES)

        @cache
        def weights_at(num_labels: int) -> Floats:
            """Return the weights once so many labels are given or pending, faded as they grow."""
            strength = min(max(2 - num_labels / (_TRAINED_PER_CLASS * num_classes), 0), 1)
            return strength * self.compute_weights(context.at(num_labels))

        def acquisition(candidates: Nodes, references: Nodes) -> VarianceReduction:
            return CorrectedVarianceReduction(
                model, candidates, references, features, lambda count: weights_at(count)[:width]
            )

        exponent_weight, hub_weight = weights_at(len(view.labelled))[width:]
        exponent = float(np.clip(plain.exponent + _EXPONENT_SCALE * exponent_weight, 0, 1))
        # A random draw seldom holds a large graph's hubs, so the policy may add them.
        nearest = view.pool.take(view.pool.searchsorted(features.hubs), mode="clip")
        hubs = features.hubs[nearest == features.hubs]
        hub_share = float(np.clip(_HUB_SCALE * hub_weight, 0, _MAX_HUB_SHARE))
        required = hubs[: round(hub_share * self.candidates**exponent)]
        return CandidatePlan(exponent, required, acquisition)
