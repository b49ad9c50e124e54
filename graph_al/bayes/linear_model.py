"""The answers so far, and the model's core: a linear regression on the most trusted directions."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.bayes.hints import hint_weight
from graph_al.bayes.kernel_variances import (
    Doubles,
    evenly_spaced,
    fit_kernel_variances,
    invert_positive_definite,
    prior_variances,
)
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task, best_f1_cutoff
from graph_al.features.channels import Channels
from graph_al.features.node_sample import NodeSample, node_sample_of

_GROWTH = 1.25  # the trust is learned anew once the answers have grown by this factor
_CLASSES_PER_DETAIL, _MOST_DETAIL = 16, 4
_ROUNDS = 6
_MOST_ANSWERS = 400  # more would hardly change the trust, at a cubic cost


class Basis(NamedTuple):
    """The most trusted directions of the channels, scaled so that weights are N(0, 1) a priori."""

    columns: NDArray[np.intp]  # (K,), of the channels
    scales: Floats  # (K,)
    noise: np.float32
    shares: dict[str, float]  # of the prior variance, by channel, and the noise's


class Posterior(NamedTuple):
    weights: Floats  # (K, C)
    covariance: Floats  # (K, K), the same for every class
    hint_weight: float


class BayesianLinearModel:
    """A node's latent scores, one for each class, are its `vectors` times `posterior.weights`.

    The cost is quadratic in the `directions` that the basis keeps. Attributes are replaced and
    never changed in place, so a shallow copy is independent.

    Args:
        hints: (N, C) scores that were guessed without any answer, to be added as far as they fit.
    """

    def __init__(
        self, survey: NodeSample, task: Task, directions: int, hints: Floats | None = None
    ) -> None:
        self.survey, self.channels, self.task, self.hints = survey, survey.channels, task, hints
        self.nodes: Nodes = np.empty(0, np.int64)
        self.answers: Indicators = np.empty((0, task.num_classes), bool)
        self.weights: Doubles = np.empty(0)
        self._directions = directions * detail_for(task.num_classes)
        self._trusted_answers = 0

    @classmethod
    def on(
        cls, graph: Graph, task: Task, directions: int, hints: Floats | None = None
    ) -> "BayesianLinearModel":
        return cls(node_sample_of(graph, detail_for(task.num_classes)), task, directions, hints)

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self.hold(
            np.concatenate([self.nodes, nodes]),
            np.concatenate([self.answers, answers]),
            np.append(self.weights, np.ones(len(nodes))),
        )

    def hold(self, nodes: Nodes, answers: Indicators, weights: Doubles | None) -> None:
        """Take these as all answers so far. Earlier ones may have changed, but keep their order."""
        known, weights = self._trusted_answers, np.ones(len(nodes)) if weights is None else weights
        is_revised = not np.array_equal(answers[:known], self.answers[:known])
        is_revised |= not np.array_equal(weights[:known], self.weights[:known])
        self.nodes, self.answers, self.weights = nodes, answers, weights
        vars(self).pop("posterior", None)
        vars(self).pop("answered_vectors", None)
        if is_revised or len(nodes) > _GROWTH * known:
            self._trusted_answers = len(nodes)
            vars(self).pop("basis", None)

    @cached_property
    def basis(self) -> Basis:
        offered, kept = self.channels, evenly_spaced(self._trusted_answers, _MOST_ANSWERS)
        targets = self._targets(self.answers[: self._trusted_answers])[kept]
        kernels = channel_kernels(offered, offered.rows(self.nodes[kept]))
        trust = fit_kernel_variances(
            kernels, prior_variances(offered), targets, self.weights[kept], self.freedom, _ROUNDS
        )
        variances = trust.terms[offered.owners]
        explained = variances * offered.spreads
        columns = np.argsort(-explained, kind="stable")[: self._directions]
        scales = np.sqrt(variances[columns]).astype(np.float32)
        parts = np.append(np.bincount(offered.owners, explained, len(kernels)), trust.noise)
        shares = dict(zip([*offered.names, "noise"], parts / parts.sum(), strict=True))
        return Basis(columns, scales, np.float32(trust.noise), shares)

    @cached_property
    def posterior(self) -> Posterior:
        rows, precisions = self.answered_vectors.astype(np.float64), self._precisions
        weighted = rows * precisions
        covariance = invert_positive_definite(np.eye(rows.shape[1]) + rows.T @ weighted)
        targets, share = self.targets, 0.0
        if self.hints is not None:
            hints = self.hints[self.nodes]
            duals = precisions * hints - weighted @ (covariance @ (weighted.T @ hints))
            share = hint_weight(hints, duals, targets)
            targets = targets - share * hints
        weights = covariance @ (weighted.T @ targets)
        return Posterior(weights.astype(np.float32), covariance.astype(np.float32), share)

    @property
    def homophily(self) -> float:
        return self.channels.homophily

    @property
    def freedom(self) -> int:
        """The number of the targets' independent columns."""
        return self.task.num_classes - (not self.task.multilabel)

    @property
    def targets(self) -> Doubles:
        return self._targets(self.answers)

    def vectors(self, nodes: Nodes) -> Floats:
        """(n, K): the nodes in the basis."""
        return self.in_basis(self.channels.rows(nodes))

    def in_basis(self, rows: Floats) -> Floats:
        vectors = rows.take(self.basis.columns, axis=1)
        return np.multiply(vectors, self.basis.scales, out=vectors)

    def variances(self, vectors: Floats) -> Floats:
        """Of the latent scores of some rows of the basis."""
        return np.einsum("ij,ij->i", vectors @ self.posterior.covariance, vectors)

    def condition(self, covariance: Floats, vector: Floats) -> Floats:
        """Take from a copy of the covariance what an answer at `vector` would: m mᵀ. Returns m."""
        move = covariance @ vector
        move /= np.sqrt(move @ vector + self.basis.noise)
        covariance -= np.outer(move, move)
        return move

    def scores(self, nodes: Nodes, vectors: Floats | None = None) -> Floats:
        """(n, C). Their `vectors` save reading them again."""
        vectors = self.vectors(nodes) if vectors is None else vectors
        return vectors @ self.posterior.weights + self.hinted(nodes)

    def hinted(self, nodes: Nodes) -> Floats:
        """The hints' part of their scores."""
        if self.hints is None:
            return np.zeros((len(nodes), 1), np.float32)
        return np.float32(self.posterior.hint_weight) * self.hints[nodes]

    def forecast(self, nodes: Nodes) -> tuple[Floats, Floats]:
        """Their scores, and (n, 1) deviations of an answer from those."""
        vectors = self.vectors(nodes)
        deviations = np.sqrt(self.variances(vectors) + self.basis.noise)
        return self.scores(nodes, vectors), deviations[:, None]

    def left_out(self) -> tuple[Doubles, Doubles]:
        """The `forecast` for each answered node from all the others."""
        vectors = self.answered_vectors
        variances = self.variances(vectors)[:, None]
        leverages = np.minimum(variances * self._precisions, 0.999)
        scores = (self.scores(self.nodes, vectors) - leverages * self.targets) / (1 - leverages)
        return scores, np.sqrt(variances / (1 - leverages) + self.basis.noise)

    def weights_without(self, omitted: NDArray[np.bool_]) -> Floats:
        """(K, C): the posterior's weights if only the other answers were known."""
        rows = self.answered_vectors[~omitted].astype(np.float64)
        weighted, targets = (
            rows * self._precisions[~omitted],
            self.targets - self.hinted(self.nodes),
        )
        precision = np.eye(rows.shape[1]) + rows.T @ weighted
        return np.linalg.solve(precision, weighted.T @ targets[~omitted]).astype(np.float32)

    def influences(self, node: int) -> Floats:
        """The factor of each answer's target in this node's scores."""
        move = self.posterior.covariance @ self.vectors(np.array([node]))[0]
        return (self.answered_vectors @ move * self._precisions[:, 0]).astype(np.float32)

    def label_chances(self, scores: Floats | Doubles) -> Floats:
        """For a multi-label task, latent scores on the scale of probabilities."""
        rates, deviation = _label_rates(self.answers)
        return (rates + deviation * scores).astype(np.float32)

    def thresholds(self, scores: Floats) -> Floats:
        """(C,): for a multi-label task, the latent score above which a label is predicted."""
        return self.scores_for(best_f1_cutoff(np.clip(self.label_chances(scores), 0, 1)))

    def scores_for(self, chances: Floats | float) -> Floats:
        """The inverse of `label_chances`."""
        rates, deviation = _label_rates(self.answers)
        return ((chances - rates) / deviation).astype(np.float32)

    @cached_property
    def answered_vectors(self) -> Floats:
        return self.vectors(self.nodes)

    @property
    def _precisions(self) -> Doubles:
        return self.weights[:, None] / self.basis.noise

    def _targets(self, answers: Indicators) -> Doubles:
        """Centred, and of about unit variance, so that one prior suits every task."""
        if self.task.multilabel:
            rates, deviation = _label_rates(answers)
            return (answers - rates) / deviation
        return (answers - 1 / self.task.num_classes) * np.sqrt(self.task.num_classes)


def channel_kernels(offered: Channels, rows: Floats) -> list[Floats]:
    """(n, n) for each channel: the products of these rows within it."""
    ends = np.searchsorted(offered.owners, np.arange(1, len(offered.names)))
    return [part @ part.T for part in np.hsplit(rows, ends)]


def detail_for(num_classes: int) -> int:
    """The factor on the model's width. A new project may have no classes yet."""
    return min(-(-max(num_classes, 1) // _CLASSES_PER_DETAIL), _MOST_DETAIL)


def _label_rates(answers: Indicators) -> tuple[Doubles, float]:
    rates = (answers.sum(axis=0) + 0.5) / (len(answers) + 1)
    return rates, float(np.sqrt(np.mean(rates * (1 - rates))))
