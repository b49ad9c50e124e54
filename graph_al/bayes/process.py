"""The whole model: a Gaussian process on all channels, with wide, curved and local terms."""

import copy
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.bayes.belief import Belief, channel_kernels
from graph_al.bayes.regions import Regions
from graph_al.bayes.trust import Doubles, evenly_spread, expected_trust, inverted, learn_trust
from graph_al.data.embedding import squared_distances
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

FEWEST_ANSWERS = 50  # with fewer, the core predicts as well
_FURTHER = ("own/wide", "smooth/wide", "curved", "community/curved", "local")
_EXPECTED = 0.06  # of each of those
_ROUNDS, _MOST_ANSWERS = 12, 800  # in learning the trust
_CURVATURE, _COMMUNITY_CURVATURE = 1.5, 2.0
_REGION = 2048


class Described(NamedTuple):
    """Some nodes, as the terms read them."""

    rows: Floats  # of the channels
    wide: Floats  # (n, 2, F)
    places: Floats  # in the core's basis, at the curved term's scale
    communities: Floats  # likewise
    local: sp.csr_array

    def subset(self, kept: NDArray[np.intp]) -> "Described":
        return Described._make(part[kept] for part in self)


class Process:
    """The posterior from a belief's answers, as they are now.

    The linear terms span the graph. The curved and the local ones join answers within a region
    alone, which keeps the cost linear in the answers. Up to `_REGION` of them are one region.

    Attributes:
        shares: of the prior variance, by term.
    """

    def __init__(self, belief: Belief) -> None:
        self.belief = belief = copy.copy(belief)
        answered = self._described(belief.nodes)
        targets = belief.targets - belief.hinted(belief.nodes)
        self._learn_trust(answered, targets)
        self._regions = Regions(answered.places, _REGION)
        members = self._regions.members
        self._centres = [answered.subset(own) for own in members]

        linear = self._linear(answered)
        duals, self._precisions = _solved(self._blocks(), members, linear, targets)
        self._duals = duals.astype(np.float32)
        self._weights = linear.T @ self._duals
        self._reached = np.unique(answered.local.indices)
        self._nearby = np.float32(self._local) * (answered.local[:, self._reached].T @ self._duals)

    def scores(self, nodes: Nodes) -> Floats:
        """(n, C)."""
        own = self._described(nodes)
        scores = self._linear(own) @ self._weights + self.belief.hinted(nodes)
        scores += own.local[:, self._reached] @ self._nearby
        regions = self._regions.of(own.places)
        for region, members in enumerate(self._regions.members):
            inside = np.flatnonzero(regions == region)
            curved = self._curved(own.places[inside], own.communities[inside], region)
            scores[inside] += curved @ self._duals[members]
        return scores

    def forecast(self, nodes: Nodes) -> tuple[Floats, Floats]:
        """Their scores, and the typical deviation of an answer from those."""
        return self.scores(nodes), self._deviation

    def left_out(self) -> tuple[Doubles, Floats]:
        """The `forecast` for each answered node from all the others."""
        return self.belief.targets - self._duals / self._precisions[:, None], self._deviation

    @property
    def _deviation(self) -> Floats:
        variances = 1 / self._precisions + self._noise * (1 - 1 / self.belief.weights)
        return np.sqrt(variances.mean(keepdims=True)).astype(np.float32)

    def _described(self, nodes: Nodes) -> Described:
        offered, basis = self.belief.channels, self.belief.basis
        rows = offered.rows(nodes)
        spreads = offered.spreads * (offered.owners != offered.names.index("constant"))
        reach = np.sqrt(spreads[basis.columns] @ basis.scales**2 / _CURVATURE) + 1e-6
        is_community = np.array(offered.names)[offered.owners] == "community"
        return Described(
            rows,
            offered.wide_rows(nodes).astype(np.float32),
            self.belief.in_basis(rows) / np.float32(reach),
            rows[:, is_community] * np.float32(np.sqrt(_COMMUNITY_CURVATURE)),
            offered.local_rows(nodes),
        )

    def _learn_trust(self, answered: Described, targets: Doubles) -> None:
        belief, offered = self.belief, self.belief.channels
        kept = evenly_spread(len(targets), _MOST_ANSWERS)
        own = answered.subset(kept)
        kernels = channel_kernels(offered, own.rows)
        kernels += [part @ part.T for part in own.wide.transpose(1, 0, 2)]
        kernels += [_bell(part, part) for part in (own.places, own.communities)]
        kernels.append((own.local @ own.local.T).toarray())
        expected = expected_trust(offered) + [_EXPECTED] * len(_FURTHER)
        trust, self._noise = learn_trust(
            kernels, expected, targets[kept], belief.weights[kept], belief.freedom, _ROUNDS
        )
        wide, self._bells, (self._local,) = np.split(trust[len(offered.names) :], [2, 4])
        variances = np.append(trust[offered.owners], np.repeat(wide, own.wide.shape[2]))
        self._scales = np.sqrt(variances).astype(np.float32)
        parts = np.append(trust * [kernel.diagonal().mean() for kernel in kernels], self._noise)
        names = [*offered.names, *_FURTHER, "noise"]
        self.shares = dict(zip(names, parts / parts.sum(), strict=True))

    def _linear(self, own: Described) -> Floats:
        """Scaled so that their weights are N(0, 1) a priori."""
        columns = np.hstack([own.rows, own.wide.reshape(len(own.rows), -1)])
        return np.multiply(columns, self._scales, out=columns)

    def _curved(self, places: Floats, communities: Floats, region: int) -> Floats:
        centres, (first, second) = self._centres[region], self._bells
        kernel = _bell(places, centres.places, first)
        kernel += _bell(communities, centres.communities, second)
        return kernel

    def _blocks(self) -> Iterator[Doubles]:
        """For each region, the covariance of its answers, without the linear terms."""
        for region, own in enumerate(self._centres):
            block = self._curved(own.places, own.communities, region).astype(np.float64)
            block += self._local * (own.local @ own.local.T).toarray()
            weights = self.belief.weights[self._regions.members[region]]
            block[np.diag_indices_from(block)] += self._noise / weights
            yield block


def predictor(belief: Belief) -> Belief | Process:
    """The part of the model that is worth its cost, with so many answers."""
    return Process(belief) if len(belief.nodes) >= FEWEST_ANSWERS else belief


def _bell(left: Floats, right: Floats, height: float = 1) -> Floats:
    """The floor keeps denormals, which are slow, out of later products."""
    kernel = squared_distances(left, right)
    np.subtract(np.float32(np.log(height)), kernel, out=kernel)
    return np.exp(np.maximum(kernel, -40, out=kernel), out=kernel)


def _solved(
    blocks: Iterator[Doubles], members: list[NDArray[np.intp]], linear: Floats, targets: Doubles
) -> tuple[Doubles, Doubles]:
    """A⁻¹ targets and the diagonal of A⁻¹, where A is the blocks plus linear · linearᵀ."""
    if len(members) == 1:
        inverse = inverted(next(blocks) + linear @ linear.T)
        return inverse @ targets, inverse.diagonal().copy()

    # Woodbury's identity.
    duals, diagonal = np.empty_like(targets), np.empty(len(targets))
    spread, inner = np.empty(linear.shape), np.eye(linear.shape[1])
    for own, block in zip(members, blocks, strict=True):
        inverse = inverted(block)
        duals[own], diagonal[own] = inverse @ targets[own], inverse.diagonal()
        spread[own] = inverse @ linear[own]
        inner += linear[own].T @ spread[own]
    moves = spread @ inverted(inner)
    return duals - moves @ (spread.T @ targets), diagonal - np.einsum("ij,ij->i", moves, spread)
