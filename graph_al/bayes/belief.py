"""What the answers so far say about every node: Bayesian linear regression on the channels."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.bayes.channels import Channels, channels
from graph_al.bayes.trust import Doubles, learn_trust
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task, best_f1_cutoff

_GROWTH = 1.25  # the trust is learned anew once the answers have grown by this factor
_CLASSES_PER_DETAIL, _MOST_DETAIL = 16, 4


class Basis(NamedTuple):
    """The most trusted directions of the channels, scaled so that weights are N(0, 1) a priori."""

    columns: NDArray[np.intp]  # (K,), of the channels
    scales: Floats  # (K,)
    noise: np.float32
    shares: dict[str, float]  # of the prior variance, by channel, and the noise's


class Posterior(NamedTuple):
    weights: Floats  # (K, C)
    covariance: Floats  # (K, K), the same for every class


class Belief:
    """A node's latent scores are its `vectors` times `posterior.weights`, one for each class.

    The cost is quadratic in the `directions` that the basis keeps. Attributes are replaced and
    never changed in place, so a shallow copy is independent.
    """

    def __init__(self, offered: Channels, task: Task, directions: int) -> None:
        self.channels, self.task = offered, task
        self.nodes: Nodes = np.empty(0, np.int64)
        self.answers: Indicators = np.empty((0, task.num_classes), bool)
        self._directions = directions * detail_for(task.num_classes)
        self._trusted_answers = 0

    @classmethod
    def on(cls, graph: Graph, task: Task, directions: int) -> "Belief":
        return cls(graph.derived(channels, detail_for(task.num_classes)), task, directions)

    def add(self, nodes: Nodes, answers: Indicators) -> None:
        self.nodes = np.concatenate([self.nodes, nodes])
        self.answers = np.concatenate([self.answers, answers])
        vars(self).pop("posterior", None)
        if len(self.nodes) > _GROWTH * self._trusted_answers:
            self._trusted_answers = len(self.nodes)
            vars(self).pop("basis", None)

    @cached_property
    def basis(self) -> Basis:
        offered, count = self.channels, self._trusted_answers
        freedom = self.task.num_classes - (not self.task.multilabel)
        targets = self._targets(self.answers[:count])
        trust = learn_trust(offered, self.nodes[:count], targets, freedom)

        variances = trust.channels[offered.owners]
        explained = variances * offered.spreads
        kept = np.argsort(-explained, kind="stable")[: self._directions]
        scales = np.sqrt(variances[kept]).astype(np.float32)
        parts = np.append(np.bincount(offered.owners, explained), trust.noise)
        shares = dict(zip([*offered.names, "noise"], parts / parts.sum(), strict=True))
        return Basis(kept, scales, np.float32(trust.noise), shares)

    @cached_property
    def posterior(self) -> Posterior:
        rows, noise = self.vectors(self.nodes).astype(np.float64), self.basis.noise
        covariance = np.linalg.inv(np.eye(rows.shape[1]) + rows.T @ rows / noise)
        weights = covariance @ (rows.T @ self.targets) / noise
        return Posterior(weights.astype(np.float32), covariance.astype(np.float32))

    @property
    def homophily(self) -> float:
        return self.channels.homophily

    @property
    def targets(self) -> Doubles:
        return self._targets(self.answers)

    def vectors(self, nodes: Nodes) -> Floats:
        """(n, K): the nodes in the basis."""
        rows = self.channels.rows(nodes).take(self.basis.columns, axis=1)
        return np.multiply(rows, self.basis.scales, out=rows)

    def variances(self, vectors: Floats) -> Floats:
        """Of the latent scores of some rows of the basis."""
        return np.einsum("ij,ij->i", vectors @ self.posterior.covariance, vectors)

    def label_chances(self, scores: Floats) -> Floats:
        """For a multi-label task, latent scores on the scale of probabilities."""
        rates, deviation = _label_rates(self.answers)
        return (rates + deviation * scores).astype(np.float32)

    def thresholds(self, scores: Floats) -> Floats:
        """(C,): for a multi-label task, the latent score above which a label is predicted."""
        rates, deviation = _label_rates(self.answers)
        cutoff = best_f1_cutoff(np.clip(self.label_chances(scores), 0, 1))
        return ((cutoff - rates) / deviation).astype(np.float32)

    def _targets(self, answers: Indicators) -> Doubles:
        """Centred, and of about unit variance, so that one prior suits every task."""
        if self.task.multilabel:
            rates, deviation = _label_rates(answers)
            return (answers - rates) / deviation
        return (answers - 1 / self.task.num_classes) * np.sqrt(self.task.num_classes)


def detail_for(num_classes: int) -> int:
    """The factor on the model's width. A new project may have no classes yet."""
    return min(-(-max(num_classes, 1) // _CLASSES_PER_DETAIL), _MOST_DETAIL)


def _label_rates(answers: Indicators) -> tuple[Doubles, float]:
    rates = (answers.sum(axis=0) + 0.5) / (len(answers) + 1)
    return rates, float(np.sqrt(np.mean(rates * (1 - rates))))
