"""Look-ahead with a learned correction: how the pretrained policy picks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from graph_al.bayes.acquisition import VarianceReduction
from graph_al.bayes.linear_model import BayesianLinearModel, detail_for
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.policy.context import ContextFeatures
from graph_al.policy.correction import CANDIDATE_FEATURES, CorrectedVarianceReduction
from graph_al.policy.node_features import node_features_of
from graph_al.strategies.base import View
from graph_al.strategies.lookahead import Draw, LookaheadRules

_TRAINED_PER_CLASS = 20  # by twice as many answers, the correction has faded out
_BREADTH_UNIT, _HUBS_UNIT = 0.5, 0.1  # make those weights about as strong as the cues'
_MOST_HUBS = 0.2  # of the candidates


@dataclass(frozen=True, eq=False)
class Corrected(LookaheadRules):
    """With weights of zero it picks as `Lookahead` does.

    Attributes:
        weigh: from a situation to the `WEIGHTS` of `graph_al.policy.correction`.
    """

    weigh: Callable[[Floats], Floats]
    # Saved policies were trained with these, so they are no settings.
    candidates = witnesses = 1000
    directions = 64

    def _draw(self, view: View, belief: BayesianLinearModel) -> Draw:
        plain, classes = super()._draw(view, belief), view.task.num_classes
        if len(view.labelled) >= 2 * _TRAINED_PER_CLASS * classes:
            return plain
        traits = node_features_of(view.graph, detail_for(classes))
        situation = ContextFeatures(belief, traits)

        @cache
        def weights(answers: int) -> Floats:
            kept = min(max(2 - answers / (_TRAINED_PER_CLASS * classes), 0), 1)
            return kept * self.weigh(situation.after(answers))

        def foresight(candidates: Nodes, witnesses: Nodes) -> VarianceReduction:
            return CorrectedVarianceReduction(
                belief,
                candidates,
                witnesses,
                traits,
                lambda answers: weights(answers)[: len(CANDIDATE_FEATURES)],
            )

        wider, hubbier = weights(len(view.labelled))[len(CANDIDATE_FEATURES) :]
        breadth = float(np.clip(plain.breadth + _BREADTH_UNIT * wider, 0, 1))
        # A random draw seldom holds a large graph's hubs, so the policy may invite them.
        nearest = view.pool.take(view.pool.searchsorted(traits.hubs), mode="clip")
        hubs = traits.hubs[nearest == traits.hubs]
        share = float(np.clip(_HUBS_UNIT * hubbier, 0, _MOST_HUBS))
        return Draw(breadth, hubs[: round(share * self.candidates**breadth)], foresight)
