"""Score candidates as the pretrained policy does: by look-ahead, with a learned correction.

    score(v) = standardised log gain(v) + context features · table · candidate features(v)

So the state of the run as a whole sets the weight of each candidate feature. Only a shortlist of
look-ahead's best candidates is scored anew, which bounds what a misleading feature can cost.
"""

from collections.abc import Callable

import numpy as np

from graph_al.bayes.acquisition import VarianceReduction
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.bayes.margins import decision_margins
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.features.embedding import normalise_rows
from graph_al.policy.context import CONTEXT_FEATURES
from graph_al.policy.node_statistics import NODE_STATISTICS, NodeStatistics

CANDIDATE_FEATURES = (
    "gain",  # look-ahead's score
    "variance",  # of the candidate's own scores
    "reach",  # the variance that its label would remove, whatever the margins
    "likeness",  # its largest cosine with a labelled node
    "margin",
    "support",  # how far its raw features back its predicted class
    "need",  # how under-represented that class is among the labels
    "novelty",  # how few labels that class has
    *NODE_STATISTICS,
)
# After their weights come two that say how many candidates to draw, and how many hubs.
WEIGHTS = (*CANDIDATE_FEATURES, "breadth", "hubs")
TABLE_SHAPE = len(CONTEXT_FEATURES), len(WEIGHTS)
_SHORTLIST = 48
_SAMPLED_REFERENCES = 300  # enough for a feature
_INVERSE_TEMPERATURE = 2.4  # from standardised scores to logits


class CorrectedVarianceReduction(VarianceReduction):
    """Gives the policy's scores as its `gains`.

    Args:
        weights: maps a number of labels, given or conditioned on, to the features' weights.
    """

    def __init__(
        self,
        model: BayesianLinearModel,
        candidates: Nodes,
        references: Nodes,
        statistics: NodeStatistics,
        weights: Callable[[int], Floats],
    ) -> None:
        super().__init__(model, candidates, references)
        self._nodes, self._statistics, self._weights = candidates, statistics, weights
        self._feature_cache = np.full((len(NODE_STATISTICS), len(candidates)), np.nan, np.float32)
        self._labelled = normalise_rows(model.labelled_inputs)
        self._class_counts = model.targets.sum(axis=0, dtype=np.float32)
        self._predictive_std = np.sqrt(self._initial_variances.mean() + model.basis.noise)
        sampled = self._reference_scores[:_SAMPLED_REFERENCES]
        self._class_prior = self._class_shares(sampled).mean(axis=0)
        is_raw = model.channels.column_channels[model.basis.columns] == model.channels.names.index(
            "own"
        )
        self._raw_weights = model.posterior.mean * is_raw[:, None]

    def gains(self) -> Floats:
        """Return corrected scores for the shortlist. The other candidates rank below it."""
        plain = np.maximum(super().gains(), np.float32(1e-20))
        shortlist = np.argpartition(-plain, min(_SHORTLIST, len(plain)) - 1)[:_SHORTLIST]
        rows = [np.log(plain[shortlist]), self._candidate_features(shortlist)]
        features = _standardise_rows(np.vstack(rows))
        corrected = features[0] + self._weights(len(self._labelled)) @ features
        scores = plain / plain.max() + (corrected.min() - 2)  # the others follow, in their order
        scores[shortlist] = corrected
        return scores

    def condition_on(self, nodes: Nodes) -> None:
        """Treat the nodes as labelled, in the variances and in the candidate features."""
        super().condition_on(nodes)
        if len(nodes):
            inputs = self._model.inputs(nodes)
            self._labelled = np.vstack([self._labelled, normalise_rows(inputs)])
            self._class_counts += self._class_shares(self._model.scores(nodes, inputs)).sum(axis=0)

    def _candidate_features(self, shortlist: Nodes) -> Floats:
        """Return a row for each feature but the gain, and a column for each listed candidate."""
        model, inputs, counts = self._model, self._candidates[shortlist], self._class_counts
        directions = inputs @ self._covariance
        variances = np.einsum("ij,ij->i", directions, inputs)
        reach = np.square(self._references[:_SAMPLED_REFERENCES] @ directions.T).sum(axis=0)
        scores = model.scores(self._nodes[shortlist], inputs)
        predicted = self._class_shares(scores)
        shares, rarity = (counts + 1e-3) / (counts + 1e-3).sum(), 1 / (counts + 1)
        features = [
            *np.log(np.maximum([variances, reach / (variances + model.basis.noise)], 1e-20)),
            (self._labelled @ normalise_rows(inputs).T).max(axis=0, initial=-1),
            np.sqrt(np.abs(decision_margins(model, scores))).mean(axis=1),
            np.einsum("ij,ij->i", inputs @ self._raw_weights, predicted),
            predicted @ (self._class_prior - shares) * len(shares),
            predicted @ (rarity / rarity.mean()),
        ]
        if len(new := shortlist[np.isnan(self._feature_cache[0, shortlist])]):
            self._feature_cache[:, new] = self._statistics[self._nodes[new]]
        return np.vstack([features, self._feature_cache[:, shortlist]])

    def _class_shares(self, scores: Floats) -> Floats:
        """Turn (n, C) scores into rows that sum to one, in a multi-label task too."""
        model = self._model
        if model.task.multilabel:
            probabilities = model.to_probabilities(scores).clip(0.01, 1)
            return probabilities / probabilities.sum(axis=1, keepdims=True)
        logits = scores * (_INVERSE_TEMPERATURE / self._predictive_std)
        return model.task.probabilities(np.asfortranarray(logits))


def _standardise_rows(rows: Floats) -> Floats:
    """Standardise each row. One that varies only by rounding errors stays near zero."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1]) + 1e-3)[:, None]
