"""What one more answer would teach, worked out before it is given."""

from typing import NamedTuple

import numpy as np

from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

_SHARPNESS = 2.0  # margins are stretched by this, so that only the closest calls count


class Margins(NamedTuple):
    """Some nodes' decisions: one each, or one for each label of a multi-label task."""

    nodes: Nodes
    margins: Floats  # (n, 1 or C): how far each is from flipping, in latent scores
    worths: Floats  # likewise: what getting it right counts for

    def subset(self, kept: Nodes) -> "Margins":
        return Margins._make(part[kept] for part in self)


class VarianceReduction:
    """Scores `candidates` by the variance that their answers would take from `witnesses`.

    With posterior covariance S and noise σ², an answer at i lowers the variance at j by
    (z_jᵀ S z_i)² / (z_iᵀ S z_i + σ²). A witness counts by how near it is to changing its class.

    Args:
        witnesses: nodes, whose margins are then the core's, or calls.
    """

    def __init__(
        self, belief: BayesianLinearModel, candidates: Nodes, witnesses: Nodes | Margins
    ) -> None:
        self._belief, self._candidates = belief, belief.vectors(candidates)
        if isinstance(witnesses, Margins):
            self._witnesses = belief.vectors(witnesses.nodes)
            self._margins, self._worths = witnesses.margins, witnesses.worths
        else:
            self._witnesses = belief.vectors(witnesses)
            self._witness_scores = belief.scores(witnesses, self._witnesses)
            self._margins = decision_margins(belief, self._witness_scores)
            self._worths = np.ones((1, 1), np.float32)
        self._covariance = belief.posterior.covariance.copy()
        self._variances = self._first_variances = belief.variances(self._witnesses) + 1e-12

    def gains(self) -> Floats:
        moves = self._candidates @ self._covariance
        variances = _row_products(moves, self._candidates)
        return _row_products(moves @ self._stakes(), moves) / (variances + self._belief.basis.noise)

    def assume(self, nodes: Nodes) -> None:
        """Count them as answered. S does not depend on what the answers are."""
        for row in self._belief.vectors(nodes) if len(nodes) else ():
            move = self._belief.condition(self._covariance, row)
            self._variances = np.maximum(self._variances - np.square(self._witnesses @ move), 1e-12)

    def _stakes(self) -> Floats:
        """(K, K): the sum of the witnesses' z zᵀ, each by what it counts for."""
        # Answers that are assumed will have moved the margins, by the variance that they took.
        moved = _SHARPNESS**2 * (self._first_variances - self._variances)
        widths = (self._variances + moved)[:, None]
        nearness = np.square(_SHARPNESS * self._margins) / (2 * widths)
        # The floor keeps denormals, which are slow, out of the products.
        chances = np.exp(-np.minimum(nearness - nearness.min(), 30)) * self._worths
        weighted = self._witnesses * np.sqrt(chances.sum(axis=1) / widths[:, 0])[:, None]
        return weighted.T @ weighted


def decision_margins(belief: BayesianLinearModel, scores: Floats) -> Floats:
    """How far each of a node's decisions is from flipping: (n, C) for labels, else (n, 1)."""
    if belief.task.multilabel:
        return np.sqrt(np.float32(2)) * (scores - belief.thresholds(scores))
    return np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)


def _row_products(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left, right)
