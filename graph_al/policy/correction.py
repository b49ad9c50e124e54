"""The pretrained policy's score: look-ahead's, with a learned correction.

    score(v) = standardised log gain(v) + situation · table · cues(v)

So the situation of the graph as a whole says how much each of a node's cues counts.
"""

from collections.abc import Callable

import numpy as np

from graph_al.bayes.belief import Belief
from graph_al.bayes.foresight import Foresight, margins
from graph_al.data.embedding import unit_length
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.policy.situation import SITUATION
from graph_al.policy.traits import TRAITS, Traits

CUES = ("gain", "variance", "reach", "likeness", "margin", "support", "need", "novelty", *TRAITS)
# A row for each of SITUATION. A last column, after the cues', says how many candidates to draw.
TABLE_SHAPE = len(SITUATION), len(CUES) + 1
_SHARPNESS = 2.4  # from standard scores to logits
_CLASS_SCALE = 3  # brings `need` and `novelty` to about the scale of the other cues
_FARTHEST = 5  # in deviations


class CorrectedForesight(Foresight):
    """Its `gains` are the policy's scores.

    Args:
        weights: of the cues, for a number of answers that are given or assumed.
    """

    def __init__(
        self,
        belief: Belief,
        candidates: Nodes,
        witnesses: Nodes,
        traits: Traits,
        weights: Callable[[int], Floats],
    ) -> None:
        super().__init__(belief, candidates, witnesses)
        self._weights, self._answers = weights, len(belief.nodes)
        self._counts = belief.answers.sum(axis=0, dtype=np.float32)
        self._spread = self._witnesses.T @ self._witnesses
        self._directions = unit_length(self._candidates)
        self._likeness = np.full(len(candidates), -1, np.float32)
        self._meet(belief.nodes)

        scores = belief.scores(candidates, self._candidates)
        self._chances = self._shares(scores)
        self._population = self._shares(self._witness_scores).mean(axis=0)
        offered = belief.channels
        is_own = offered.owners[belief.basis.columns] == offered.names.index("own")
        own_scores = self._candidates @ (belief.posterior.weights * is_own[:, None])
        margin = np.sqrt(np.abs(margins(belief, scores))).mean(axis=1)
        support = np.einsum("ij,ij->i", own_scores, self._chances)
        self._lasting, self._traits = _standardised(np.array([margin, support])), traits[candidates]

    def gains(self) -> Floats:
        moves, variances = self._moves()
        noisy = variances + self._belief.basis.noise
        gain, reach = (self._taught(moves, own) / noisy for own in (self._stakes(), self._spread))
        logs = np.log(np.maximum([gain, variances, reach], np.float32(1e-20)))
        taught = _standardised(np.vstack([logs, self._likeness]))

        shares, rarity = (self._counts + 1e-3) / (self._counts + 1e-3).sum(), 1 / (self._counts + 1)
        need, novelty = len(shares) * (self._population - shares), rarity / rarity.mean() - 1
        wanted = _CLASS_SCALE * np.array([need, novelty]) @ self._chances.T
        cues = np.vstack([taught, self._lasting, wanted, self._traits.T])
        return taught[0] + self._weights(self._answers) @ cues.clip(-_FARTHEST, _FARTHEST)

    def assume(self, nodes: Nodes) -> None:
        super().assume(nodes)
        if len(nodes):
            self._answers += len(nodes)
            self._counts += self._shares(self._belief.scores(nodes)).sum(axis=0)
            self._meet(nodes)

    def _meet(self, nodes: Nodes) -> None:
        """Keep each candidate's largest cosine with a node that is answered."""
        cosines = unit_length(self._belief.vectors(nodes)) @ self._directions.T
        self._likeness = np.maximum(self._likeness, cosines.max(axis=0, initial=-1))

    def _shares(self, scores: Floats) -> Floats:
        """(n, C), with rows that sum to one: how the nodes' answers are expected to fall."""
        belief = self._belief
        if belief.task.multilabel:
            chances = belief.label_chances(scores).clip(0.01, 1)
            return chances / chances.sum(axis=1, keepdims=True)
        deviation = np.sqrt(self._first_variances.mean() + belief.basis.noise)
        return belief.task.probabilities(np.asfortranarray(scores * (_SHARPNESS / deviation)))


def _standardised(rows: Floats) -> Floats:
    """A row that hardly varies stays near zero, rather than blow up its rounding errors."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1]) + 1e-3)[:, None]
