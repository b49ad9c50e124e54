"""The whole model: a Gaussian process on all channels, with wide, curved and local terms."""

import copy
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graph_al.bayes.kernel_variances import (
    Doubles,
    evenly_spaced,
    fit_kernel_variances,
    invert_positive_definite,
    prior_variances,
)
from graph_al.bayes.kernels import FURTHER, Described, RBFKernel, Terms
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.bayes.regions import Regions
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

FEWEST_ANSWERS = 50  # with fewer, the core predicts as well
_EXPECTED = 0.06  # the trust in each term beyond the channels
_ROUNDS, _MOST_ANSWERS = 12, 800  # in learning the trust
_REGION = 2048


class GaussianProcess:
    """The posterior from a belief's answers, as they are now.

    The linear terms span the graph. The curved and the local ones join answers within a region
    alone, which keeps the cost linear in the answers. Up to `_REGION` of them are one region.

    Attributes:
        shares: of the prior variance, by term.
    """

    def __init__(self, belief: BayesianLinearModel) -> None:
        self.belief = belief = copy.copy(belief)
        self._terms = Terms(belief)
        answered = self._terms.described(belief.nodes)
        targets = belief.targets - belief.hinted(belief.nodes)
        scales, (first, second), local = self._learn_trust(answered, targets)
        self._regions = Regions(answered.places, _REGION)
        members = self._regions.members
        self._bells = [
            (RBFKernel(answered.places[own], first), RBFKernel(answered.communities[own], second))
            for own in members
        ]

        linear = np.hstack(answered.linear) * scales  # their weights are N(0, 1) a priori
        duals, self._precisions = _solved(self._blocks(answered, local), members, linear, targets)
        self._duals = duals.astype(np.float32)
        ends = np.cumsum([part.shape[1] for part in answered.linear[:-1]])
        self._weights = np.split(scales[:, None] * (linear.T @ self._duals), ends)
        self._nearby = np.float32(local) * (answered.local.T @ self._duals)

    def scores(self, nodes: Nodes, own_weights: Floats | None = None) -> Floats:
        """(n, C). (F, C) `own_weights` add a linear term of the own features, at no more cost."""
        own, weights = self._terms.described(nodes), [*self._weights]
        if own_weights is not None:
            weights[1] = weights[1] + own_weights
        scores = own.local @ self._nearby + self.belief.hinted(nodes)
        for part, weight in zip(own.linear, weights, strict=True):
            scores += part @ weight
        regions = self._regions.of(own.places)
        for region, members in enumerate(self._regions.members):
            inside = np.flatnonzero(regions == region) if len(self._bells) > 1 else slice(None)
            for bell, points in zip(self._bells[region], own.curved, strict=True):
                scores[inside] += bell.at(points[inside]) @ self._duals[members]
        return scores

    def forecast(self, nodes: Nodes) -> tuple[Floats, Floats]:
        """Their scores, and the `deviation`."""
        return self.scores(nodes), self.deviation

    def left_out(self) -> tuple[Doubles, Floats]:
        """The `forecast` for each answered node from all the others."""
        return self.belief.targets - self._duals / self._precisions[:, None], self.deviation

    @cached_property
    def deviation(self) -> Floats:
        """(1,): of a typical answer from its scores."""
        variances = 1 / self._precisions + self._noise * (1 - 1 / self.belief.weights)
        return np.sqrt(variances.mean(keepdims=True)).astype(np.float32)

    def _learn_trust(self, answered: Described, targets: Doubles) -> tuple[Floats, Doubles, float]:
        """The deviation of each linear column, the bells' heights and the local term's variance."""
        belief, offered = self.belief, self.belief.channels
        kept = evenly_spaced(len(targets), _MOST_ANSWERS)
        kernels = self._terms.kernels(answered.subset(kept))
        expected = prior_variances(offered) + [_EXPECTED] * len(FURTHER)
        trust, self._noise = fit_kernel_variances(
            kernels, expected, targets[kept], belief.weights[kept], belief.freedom, _ROUNDS
        )
        parts = np.append(trust * [kernel.diagonal().mean() for kernel in kernels], self._noise)
        names = [*offered.names, *FURTHER, "noise"]
        self.shares = dict(zip(names, parts / parts.sum(), strict=True))
        wide, heights, (local,) = np.split(trust[len(offered.names) :], [3, 5])
        widths = [part.shape[1] for part in answered.linear[1:]]
        variances = np.append(trust[offered.owners], np.repeat(wide, widths))
        return np.sqrt(variances).astype(np.float32), heights, local

    def _blocks(self, answered: Described, local: float) -> Iterator[Doubles]:
        """For each region, the covariance of its answers, without the linear terms."""
        for members, bells in zip(self._regions.members, self._bells, strict=True):
            ties = answered.local[members]
            block = np.float64(local) * (ties @ ties.T).toarray()
            for bell, points in zip(bells, answered.curved, strict=True):
                block += bell.at(points[members])
            block[np.diag_indices_from(block)] += self._noise / self.belief.weights[members]
            yield block


def predictor(belief: BayesianLinearModel) -> BayesianLinearModel | GaussianProcess:
    """The part of the model that is worth its cost, with so many answers."""
    return GaussianProcess(belief) if len(belief.nodes) >= FEWEST_ANSWERS else belief


def _solved(
    blocks: Iterator[Doubles], members: list[NDArray[np.intp]], linear: Floats, targets: Doubles
) -> tuple[Doubles, Doubles]:
    """A⁻¹ targets and the diagonal of A⁻¹, where A is the blocks plus linear · linearᵀ."""
    if len(members) == 1:
        inverse = invert_positive_definite(next(blocks) + linear @ linear.T)
        return inverse @ targets, inverse.diagonal().copy()

    # Woodbury's identity.
    duals, diagonal = np.empty_like(targets), np.empty(len(targets))
    spread, inner = np.empty(linear.shape), np.eye(linear.shape[1])
    for own, block in zip(members, blocks, strict=True):
        inverse = invert_positive_definite(block)
        duals[own], diagonal[own] = inverse @ targets[own], inverse.diagonal()
        spread[own] = inverse @ linear[own]
        inner += linear[own].T @ spread[own]
    moves = spread @ invert_positive_definite(inner)
    return duals - moves @ (spread.T @ targets), diagonal - np.einsum("ij,ij->i", moves, spread)
