"""Define the Gaussian process's kernels, and gather what they read of a node."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.bayes.linear_model import BayesianLinearModel, channel_kernels, width_factor_for
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.features.embedding import normalise_rows

# Beside one linear kernel for each channel: three linear ones, two RBF ones and a local one.
EXTRA_KERNELS = ("own/wide", "smooth/wide", "smooth/leading", "curved", "community/curved", "local")
_RBF_GAMMA, _COMMUNITY_GAMMA = 1.5, 2.0
_LEADING_COMPONENTS = 16  # of the raw features


class KernelInputs(NamedTuple):
    """Holds what the kernels read of some nodes, with a row for each node."""

    channels: Floats
    raw: Floats  # the reduced features at full width
    diffused: Floats  # the same after diffusion
    leading: Floats  # the diffused features along the raw ones' leading axes, at unit length
    rbf_inputs: Floats  # the linear model's inputs, at the RBF kernel's length scale
    communities: Floats  # the community channel, likewise
    local: sp.csr_array  # rows of Â; column 0 takes all nodes that no training node is beside

    @property
    def linear(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the inputs of the linear kernels."""
        return self.channels, self.raw, self.diffused, self.leading

    @property
    def rbf(self) -> tuple[Floats, Floats]:
        """Return the inputs of the RBF kernels."""
        return self.rbf_inputs, self.communities

    def subset(self, rows: NDArray[np.intp]) -> "KernelInputs":
        """Select some rows."""
        return KernelInputs._make(part[rows] for part in self)


class KernelSet:
    """Evaluates all kernels, at length scales that follow from a fitted linear model."""

    def __init__(self, model: BayesianLinearModel) -> None:
        channels, basis = model.channels, model.basis
        self._channels, self._columns = channels, basis.columns
        variances = channels.mean_squares * (
            np.array(channels.names)[channels.column_channels] != "constant"
        )
        length_scale = np.sqrt(variances[basis.columns] @ basis.scales**2 / _RBF_GAMMA) + 1e-6
        self._scales = basis.scales / np.float32(length_scale)
        self._community = channels.columns("community")
        components = _LEADING_COMPONENTS * width_factor_for(model.task.num_classes)
        self._axes = model.node_sample.pca.axes[:, :components].copy()
        reached = np.unique(channels.adjacency_rows(model.nodes).indices)
        self._local_column, self._local_width = np.zeros(len(channels), np.int32), len(reached) + 1
        self._local_column[reached] = np.arange(1, self._local_width)

    def inputs(self, nodes: Nodes) -> KernelInputs:
        """Read what the kernels need of these nodes."""
        rows, local = self._channels.rows(nodes), self._channels.adjacency_rows(nodes)
        raw, diffused = self._channels.feature_rows(nodes).transpose(1, 0, 2)
        selected = rows.take(self._columns, axis=1)
        entries = local.data, self._local_column.take(local.indices), local.indptr
        return KernelInputs(
            rows,
            raw,
            diffused,
            normalise_rows(diffused @ self._axes),
            np.multiply(selected, self._scales, out=selected),
            rows[:, self._community] * np.float32(np.sqrt(_COMMUNITY_GAMMA)),
            sp.csr_array(entries, (len(nodes), self._local_width)),
        )

    def gram_matrices(self, inputs: KernelInputs) -> list[Floats]:
        """Return an (n, n) matrix for each channel, and then for each of `EXTRA_KERNELS`."""
        return [
            *channel_kernels(self._channels, inputs.channels),
            *(part @ part.T for part in inputs.linear[1:]),
            *(RBFKernel(part)(part) for part in inputs.rbf),
            (inputs.local @ inputs.local.T).toarray(),
        ]


class RBFKernel:
    """Evaluates variance × exp(−‖x − c‖²) between points x and fixed centres c."""

    def __init__(self, centres: Floats, variance: float = 1) -> None:
        # With two more columns on each side, one product gives the whole exponent.
        constants = np.float32(np.log(variance)) - _squared_norms(centres)
        self._right = np.hstack([2 * centres, -np.ones_like(constants), constants]).T

    def __call__(self, points: Floats) -> Floats:
        """Return the kernel's values, with a row for each point and a column for each centre."""
        norms = _squared_norms(points)
        exponents = np.hstack([points, norms, np.ones_like(norms)]) @ self._right
        # The floor keeps denormals, which are slow, out of later products.
        return np.exp(np.maximum(exponents, -40, out=exponents), out=exponents)


def _squared_norms(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)[:, None]
