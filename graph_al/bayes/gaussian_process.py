"""Fit a Gaussian process whose kernel is a sum of linear, RBF and local graph kernels."""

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
from graph_al.bayes.kernels import EXTRA_KERNELS, KernelInputs, KernelSet, RBFKernel
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.bayes.regions import Regions
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

_EXTRA_PRIOR = 0.06  # the variance that is expected of each of `EXTRA_KERNELS`
_ITERATIONS, _MAX_VARIANCE_LABELS = 12, 800  # in fitting the kernel variances
_REGION_SIZE = 2048


class GaussianProcess:
    """Computes the posterior for the training set of a fitted linear model.

    The linear kernels span the graph. The RBF and local ones join only labels of the same region,
    which keeps the cost linear in the labels. Up to `_REGION_SIZE` labels form one region.
    """

    def __init__(self, model: BayesianLinearModel) -> None:
        self._model = model = copy.copy(model)
        self._kernels = KernelSet(model)
        inputs = self._kernels.inputs(model.nodes)
        targets = model.standardised_targets - model.hint_scores(model.nodes)
        scales, (first, second), local_variance = self._fit_variances(inputs, targets)
        self._regions = Regions(inputs.rbf_inputs, _REGION_SIZE)
        members = self._regions.members
        self._rbf_kernels = [
            (RBFKernel(inputs.rbf_inputs[rows], first), RBFKernel(inputs.communities[rows], second))
            for rows in members
        ]

        linear = np.hstack(inputs.linear) * scales  # its weights are N(0, 1) a priori
        covariances = self._region_covariances(inputs, local_variance)
        duals, self._precisions = _solve(covariances, members, linear, targets)
        self._duals = duals.astype(np.float32)
        ends = np.cumsum([part.shape[1] for part in inputs.linear[:-1]])
        self._weights = np.split(scales[:, None] * (linear.T @ self._duals), ends)
        self._local_weights = np.float32(local_variance) * (inputs.local.T @ self._duals)

    def scores(self, nodes: Nodes, raw_weights: Floats | None = None) -> Floats:
        """Return the nodes' (n, C) posterior means.

        Args:
            raw_weights: (F, C) weights of a linear term on the raw features, to be added for free.
        """
        inputs, weights = self._kernels.inputs(nodes), [*self._weights]
        if raw_weights is not None:
            weights[1] = weights[1] + raw_weights
        scores = inputs.local @ self._local_weights + self._model.hint_scores(nodes)
        for part, weight in zip(inputs.linear, weights, strict=True):
            scores += part @ weight
        regions = self._regions.locate(inputs.rbf_inputs)
        for region, members in enumerate(self._regions.members):
            rows = np.flatnonzero(regions == region) if len(self._rbf_kernels) > 1 else slice(None)
            for kernel, points in zip(self._rbf_kernels[region], inputs.rbf, strict=True):
                scores[rows] += kernel(points[rows]) @ self._duals[members]
        return scores

    def predict(self, nodes: Nodes) -> tuple[Floats, Floats]:
        """Return the nodes' `scores`, and the `predictive_std` that they share."""
        return self.scores(nodes), self.predictive_std

    def leave_one_out(self) -> tuple[Doubles, Floats]:
        """Return what `predict` would give for each training node if its label were left out."""
        residuals = self._duals / self._precisions[:, None]
        return self._model.standardised_targets - residuals, self.predictive_std

    @cached_property
    def predictive_std(self) -> Floats:
        """Return, as a (1,) array, the typical standard deviation of a target around its score."""
        variances = 1 / self._precisions + self._noise * (1 - 1 / self._model.sample_weight)
        return np.sqrt(variances.mean(keepdims=True)).astype(np.float32)

    def _fit_variances(
        self, inputs: KernelInputs, targets: Doubles
    ) -> tuple[Floats, Doubles, float]:
        """Return each linear column's prior std, the RBF kernels' variances and the local one's."""
        model, channels = self._model, self._model.channels
        rows = evenly_spaced(len(targets), _MAX_VARIANCE_LABELS)
        variances, self._noise = fit_kernel_variances(
            self._kernels.gram_matrices(inputs.subset(rows)),
            prior_variances(channels) + [_EXTRA_PRIOR] * len(EXTRA_KERNELS),
            targets[rows],
            model.sample_weight[rows],
            model.degrees_of_freedom,
            _ITERATIONS,
        )
        wide, rbf, (local,) = np.split(variances[len(channels.names) :], [3, 5])
        widths = [part.shape[1] for part in inputs.linear[1:]]
        by_column = np.append(variances[channels.column_channels], np.repeat(wide, widths))
        return np.sqrt(by_column).astype(np.float32), rbf, local

    def _region_covariances(self, inputs: KernelInputs, local_variance: float) -> Iterator[Doubles]:
        """Yield the covariance of each region's targets, without the linear kernels."""
        for members, kernels in zip(self._regions.members, self._rbf_kernels, strict=True):
            local = inputs.local[members]
            covariance = np.float64(local_variance) * (local @ local.T).toarray()
            for kernel, points in zip(kernels, inputs.rbf, strict=True):
                covariance += kernel(points[members])
            noise = self._noise / self._model.sample_weight[members]
            covariance[np.diag_indices_from(covariance)] += noise
            yield covariance


def _solve(
    blocks: Iterator[Doubles], members: list[NDArray[np.intp]], linear: Floats, targets: Doubles
) -> tuple[Doubles, Doubles]:
    """Return A⁻¹ targets and the diagonal of A⁻¹, where A is block-diagonal + linear · linearᵀ."""
    if len(members) == 1:
        inverse = invert_positive_definite(next(blocks) + linear @ linear.T)
        return inverse @ targets, inverse.diagonal().copy()
    # Woodbury's identity.
    duals, diagonal = np.empty_like(targets), np.empty(len(targets))
    solved, capacitance = np.empty(linear.shape), np.eye(linear.shape[1])
    for rows, block in zip(members, blocks, strict=True):
        inverse = invert_positive_definite(block)
        duals[rows], diagonal[rows] = inverse @ targets[rows], inverse.diagonal()
        solved[rows] = inverse @ linear[rows]
        capacitance += linear[rows].T @ solved[rows]
    update = solved @ invert_positive_definite(capacitance)
    return duals - update @ (solved.T @ targets), diagonal - np.einsum("ij,ij->i", update, solved)
