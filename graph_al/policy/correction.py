"""The pretrained policy's score: look-ahead's, with a learned correction.

    score(v) = standardised log gain(v) + situation · table · cues(v)

So the situation of the graph as a whole says how much each of a node's cues counts. Only the
shortlist of look-ahead's best candidates is scored anew, which bounds what a wrong cue can cost.
"""

from collections.abc import Callable

import numpy as np

from graph_al.bayes.acquisition import VarianceReduction, decision_margins
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.features.embedding import normalise_rows
from graph_al.policy.context import CONTEXT_FEATURES
from graph_al.policy.node_features import NODE_FEATURES, NodeFeatures

CANDIDATE_FEATURES = (
    "gain",
    "variance",
    "reach",
    "likeness",
    "margin",
    "support",
    "need",
    "novelty",
    *NODE_FEATURES,
)
# After the cues' weights come two that say how many candidates to draw, and how many hubs.
WEIGHTS = (*CANDIDATE_FEATURES, "breadth", "hubs")
TABLE_SHAPE = len(CONTEXT_FEATURES), len(WEIGHTS)
_SHORTLIST = 48
_SAMPLE = 300  # of the witnesses, which is enough for a cue
_SHARPNESS = 2.4  # from standard scores to logits


class CorrectedVarianceReduction(VarianceReduction):
    """Its `gains` are the policy's scores.

    Args:
        weights: of the cues, for a number of answers that are given or assumed.
    """

    def __init__(
        self,
        belief: BayesianLinearModel,
        candidates: Nodes,
        witnesses: Nodes,
        traits: NodeFeatures,
        weights: Callable[[int], Floats],
    ) -> None:
        super().__init__(belief, candidates, witnesses)
        self._nodes, self._traits, self._weights = candidates, traits, weights
        self._measured = np.full((len(NODE_FEATURES), len(candidates)), np.nan, np.float32)
        self._answered = normalise_rows(belief.answered_vectors)
        self._counts = belief.answers.sum(axis=0, dtype=np.float32)
        self._deviation = np.sqrt(self._first_variances.mean() + belief.basis.noise)
        self._population = self._shares(self._witness_scores[:_SAMPLE]).mean(axis=0)
        offered = belief.channels
        is_own = offered.owners[belief.basis.columns] == offered.names.index("own")
        self._own_weights = belief.posterior.weights * is_own[:, None]

    def gains(self) -> Floats:
        plain = np.maximum(super().gains(), np.float32(1e-20))
        listed = np.argpartition(-plain, min(_SHORTLIST, len(plain)) - 1)[:_SHORTLIST]
        cues = _standardised(np.vstack([np.log(plain[listed]), self._cues(listed)]))
        corrected = cues[0] + self._weights(len(self._answered)) @ cues
        scores = plain / plain.max() + (corrected.min() - 2)  # the others follow, in their order
        scores[listed] = corrected
        return scores

    def assume(self, nodes: Nodes) -> None:
        super().assume(nodes)
        if len(nodes):
            vectors = self._belief.vectors(nodes)
            self._answered = np.vstack([self._answered, normalise_rows(vectors)])
            self._counts += self._shares(self._belief.scores(nodes, vectors)).sum(axis=0)

    def _cues(self, listed: Nodes) -> Floats:
        """All but the gain, for these places among the candidates."""
        belief, vectors = self._belief, self._candidates[listed]
        moves = vectors @ self._covariance
        variances = np.einsum("ij,ij->i", moves, vectors)
        reach = np.square(self._witnesses[:_SAMPLE] @ moves.T).sum(axis=0)
        scores = belief.scores(self._nodes[listed], vectors)
        chances = self._shares(scores)
        shares, rarity = (self._counts + 1e-3) / (self._counts + 1e-3).sum(), 1 / (self._counts + 1)
        cues = [
            *np.log(np.maximum([variances, reach / (variances + belief.basis.noise)], 1e-20)),
            (self._answered @ normalise_rows(vectors).T).max(axis=0, initial=-1),
            np.sqrt(np.abs(decision_margins(belief, scores))).mean(axis=1),
            np.einsum("ij,ij->i", vectors @ self._own_weights, chances),
            chances @ (self._population - shares) * len(shares),
            chances @ (rarity / rarity.mean()),
        ]
        if len(new := listed[np.isnan(self._measured[0, listed])]):
            self._measured[:, new] = self._traits[self._nodes[new]]
        return np.vstack([cues, self._measured[:, listed]])

    def _shares(self, scores: Floats) -> Floats:
        """(n, C), with rows that sum to one: how the nodes' answers are expected to fall."""
        belief = self._belief
        if belief.task.multilabel:
            chances = belief.label_chances(scores).clip(0.01, 1)
            return chances / chances.sum(axis=1, keepdims=True)
        return belief.task.probabilities(np.asfortranarray(scores * (_SHARPNESS / self._deviation)))


def _standardised(rows: Floats) -> Floats:
    """A row that hardly varies stays near zero, rather than blow up its rounding errors."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1]) + 1e-3)[:, None]
