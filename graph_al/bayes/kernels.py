"""What the terms of the whole model read of a node, and their kernels."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.bayes.linear_model import BayesianLinearModel, channel_kernels, detail_for
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.features.embedding import normalise_rows

FURTHER = ("own/wide", "smooth/wide", "smooth/leading", "curved", "community/curved", "local")
_CURVATURE, _COMMUNITY_CURVATURE = 1.5, 2.0
_LEADING = 16  # principal components of the own features


class Described(NamedTuple):
    """Some nodes, as the terms read them."""

    rows: Floats  # of the channels
    own: Floats  # the features, unabridged
    smooth: Floats  # likewise, diffused
    leading: Floats  # the diffused ones along the own ones' leading axes, at unit length
    places: Floats  # in the core's basis, at the curved term's scale
    communities: Floats  # likewise
    local: sp.csr_array  # rows of Â: a column for each node beside an answer, after one for others

    @property
    def linear(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.rows, self.own, self.smooth, self.leading

    @property
    def curved(self) -> tuple[Floats, Floats]:
        return self.places, self.communities

    def subset(self, kept: NDArray[np.intp]) -> "Described":
        return Described._make(part[kept] for part in self)


class Terms:
    """The terms for a belief's basis and answers, as they are now."""

    def __init__(self, belief: BayesianLinearModel) -> None:
        offered, basis = belief.channels, belief.basis
        self._channels, self._columns = offered, basis.columns
        owners = np.array(offered.names)[offered.owners]
        spreads = offered.spreads * (owners != "constant")
        reach = np.sqrt(spreads[basis.columns] @ basis.scales**2 / _CURVATURE) + 1e-6
        self._scales = basis.scales / np.float32(reach)
        self._community = offered.columns("community")
        leading = _LEADING * detail_for(belief.task.num_classes)
        self._axes = belief.survey.spread.axes[:, :leading].copy()
        reached = np.unique(offered.local_rows(belief.nodes).indices)
        self._slots, self._slot_count = np.zeros(len(offered), np.int32), len(reached) + 1
        self._slots[reached] = np.arange(1, self._slot_count)

    def described(self, nodes: Nodes) -> Described:
        rows, local = self._channels.rows(nodes), self._channels.local_rows(nodes)
        own, smooth = self._channels.wide_rows(nodes).transpose(1, 0, 2)
        places = rows.take(self._columns, axis=1)
        entries = local.data, self._slots.take(local.indices), local.indptr
        return Described(
            rows,
            own,
            smooth,
            normalise_rows(smooth @ self._axes),
            np.multiply(places, self._scales, out=places),
            rows[:, self._community] * np.float32(np.sqrt(_COMMUNITY_CURVATURE)),
            sp.csr_array(entries, (len(nodes), self._slot_count)),
        )

    def kernels(self, answered: Described) -> list[Floats]:
        """(n, n) for each channel, and then for each of `FURTHER`."""
        return [
            *channel_kernels(self._channels, answered.rows),
            *(part @ part.T for part in answered.linear[1:]),
            *(RBFKernel(part).at(part) for part in answered.curved),
            (answered.local @ answered.local.T).toarray(),
        ]


class RBFKernel:
    """The Gaussian kernel height × exp(−‖x − c‖²) around some centres c."""

    def __init__(self, centres: Floats, height: float = 1) -> None:
        # With two more columns on each side, one product gives the whole exponent.
        constants = np.float32(np.log(height)) - _squares(centres)
        self._right = np.hstack([2 * centres, -np.ones_like(constants), constants]).T

    def at(self, points: Floats) -> Floats:
        """(points, centres). The floor keeps denormals, which are slow, out of later products."""
        squares = _squares(points)
        kernel = np.hstack([points, squares, np.ones_like(squares)]) @ self._right
        return np.exp(np.maximum(kernel, -40, out=kernel), out=kernel)


def _squares(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)[:, None]
