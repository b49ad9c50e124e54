"""What one more answer would teach, worked out before it is given."""

import numpy as np

from graph_al.bayes.belief import Belief
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

_SHARPNESS = 2.0  # margins are stretched by this, so that only the closest calls count


class Foresight:
    """Scores `candidates` by the variance that their answers would take from `witnesses`.

    With posterior covariance S and noise σ², an answer at i lowers the variance at j by
    (z_jᵀ S z_i)² / (z_iᵀ S z_i + σ²). A witness counts by how near it is to changing its class.
    """

    def __init__(self, belief: Belief, candidates: Nodes, witnesses: Nodes) -> None:
        self._noise = belief.basis.noise
        self._candidates, self._witnesses = belief.vectors(candidates), belief.vectors(witnesses)
        self._margins = _margins(belief, self._witnesses @ belief.posterior.weights)
        self._covariance = belief.posterior.covariance.copy()

    def gains(self) -> Floats:
        variances = _row_products(self._witnesses @ self._covariance, self._witnesses) + 1e-12
        nearness = np.square(_SHARPNESS * self._margins) / (2 * variances[:, None])
        # The floor keeps denormals, which are slow, out of the products.
        stakes = np.exp(-np.minimum(nearness - nearness.min(), 30)).sum(axis=1) / variances
        weighted = self._witnesses * np.sqrt(stakes)[:, None]
        moves = self._candidates @ self._covariance
        taught = _row_products(moves @ (weighted.T @ weighted), moves)
        return taught / (_row_products(moves, self._candidates) + self._noise)

    def assume(self, candidate: int) -> None:
        """Count a candidate as answered. S does not depend on what the answer is."""
        row = self._candidates[candidate]
        move = self._covariance @ row
        self._covariance -= np.outer(move, move / (move @ row + self._noise))


def _margins(belief: Belief, scores: Floats) -> Floats:
    """How far each of a node's decisions is from flipping: (n, C) for labels, else (n, 1)."""
    if belief.task.multilabel:
        return np.sqrt(np.float32(2)) * (scores - belief.thresholds(scores))
    return np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)


def _row_products(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left, right)
