"""Score candidates by the posterior variance that their labels would remove."""

import numpy as np

from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.bayes.margins import Margins, decision_margins
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

_MARGIN_SCALE = 2.0  # margins are stretched by this, so that only the smallest ones count


class VarianceReduction:
    """Scores `candidates` by the variance that their labels would remove at `references`.

    With posterior covariance S and noise σ², a label at i lowers the variance at j by
    (z_jᵀ S z_i)² / (z_iᵀ S z_i + σ²). A reference node counts more the smaller its margin is.

    Args:
        references: nodes with their margins, or bare nodes to take the linear model's margins.
    """

    def __init__(
        self, model: BayesianLinearModel, candidates: Nodes, references: Nodes | Margins
    ) -> None:
        self._model, self._candidates = model, model.inputs(candidates)
        if isinstance(references, Margins):
            self._references = model.inputs(references.nodes)
            self._margins, self._class_weights = references.margins, references.class_weights
        else:
            self._references = model.inputs(references)
            self._reference_scores = model.scores(references, self._references)
            self._margins = decision_margins(model, self._reference_scores)
            self._class_weights = np.ones((1, 1), np.float32)
        self._covariance = model.posterior.covariance.copy()
        self._variances = self._initial_variances = model.score_variances(self._references) + 1e-12

    def gains(self) -> Floats:
        """Return each candidate's weighted sum of the variances that its label would remove."""
        directions = self._candidates @ self._covariance
        variances = np.einsum("ij,ij->i", directions, self._candidates)
        removed = np.einsum("ij,ij->i", directions @ self._weighted_gram(), directions)
        return removed / (variances + self._model.basis.noise)

    def condition_on(self, nodes: Nodes) -> None:
        """Update the covariance as if these nodes were labelled; it does not depend on how."""
        for row in self._model.inputs(nodes) if len(nodes) else ():
            update = self._covariance @ row
            update /= np.sqrt(update @ row + self._model.basis.noise)
            self._covariance -= np.outer(update, update)
            removed = np.square(self._references @ update)
            self._variances = np.maximum(self._variances - removed, 1e-12)

    def _weighted_gram(self) -> Floats:
        """Return the (K, K) sum of z zᵀ over the reference nodes, weighted by their margins."""
        # The labels that are conditioned on will have moved the margins, by the variance removed.
        moved = _MARGIN_SCALE**2 * (self._initial_variances - self._variances)
        variances = (self._variances + moved)[:, None]
        exponents = np.square(_MARGIN_SCALE * self._margins) / (2 * variances)
        # The cap keeps denormals, which are slow, out of the products.
        weights = np.exp(-np.minimum(exponents - exponents.min(), 30)) * self._class_weights
        weighted = self._references * np.sqrt(weights.sum(axis=1) / variances[:, 0])[:, None]
        return weighted.T @ weighted
