"""How much of the answers each term explains, by the evidence for a Gaussian process."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from graph_al.features.channels import COMMON, SMOOTH, Channels

Doubles = NDArray[np.float64]
Precision = TypeVar("Precision", np.float32, np.float64)

# What we expect before any answer, where edges join unlike nodes and where they join like ones.
_EXPECTED_SMOOTH, _EXPECTED_OTHERWISE = (0.1, 0.47), (0.12, 0.015)
_EXPECTED_NOISE = 0.47
_ASPECTS_WORTH = 6  # all channels of single blocks and relations count for at most so many
# What those expectations weigh, in observations.
_CONFIDENCE, _NOISE_CONFIDENCE = 1.5, 50


class KernelVariances(NamedTuple):
    """The prior variance of each term, and the variance that none explains."""

    terms: Doubles
    noise: float


def prior_variances(channels: Channels) -> list[float]:
    """Of each channel, before any answer."""
    share = min(1, _ASPECTS_WORTH / max(len(set(channels.names) - set(COMMON)), 1))
    smooth, otherwise = (
        float(np.interp(channels.homophily, (0, 1), ends))
        for ends in (_EXPECTED_SMOOTH, _EXPECTED_OTHERWISE)
    )
    return [
        smooth if name in SMOOTH else otherwise * (1 if name in COMMON else share)
        for name in channels.names
    ]


def fit_kernel_variances(
    kernels: list[NDArray[np.floating]],
    expected: list[float],
    targets: Doubles,
    weights: Doubles,
    freedom: int,
    rounds: int,
) -> KernelVariances:
    """MacKay's fixed point for the marginal likelihood, drawn towards what we expected.

    Args:
        kernels: (n, n) for each term.
        targets: (n, C), with unit variance in each of their `freedom` independent columns.
        weights: (n,): an answer's noise is the common one divided by its weight.
    """
    prior = np.append(expected, _EXPECTED_NOISE)
    if not len(targets):
        return KernelVariances(prior[:-1], prior[-1])
    confidence = np.append(np.full(len(expected), _CONFIDENCE), _NOISE_CONFIDENCE)
    flat = np.array([*kernels, np.diag(1 / weights)], np.float32).reshape(len(prior), -1)

    variances = prior
    for _ in range(rounds):
        inverse = invert_positive_definite(
            (variances.astype(np.float32) @ flat).reshape(len(targets), -1)
        )
        duals = inverse @ targets.astype(np.float32)
        squared_weights = variances**2 * (flat @ (duals @ duals.T).ravel())
        determined_weights = freedom * variances * (flat @ inverse.ravel())
        variances = (squared_weights + confidence * prior) / (determined_weights + confidence)
    return KernelVariances(variances[:-1], variances[-1])


def evenly_spaced(count: int, most: int) -> NDArray[np.intp]:
    """At most `most` of the numbers below `count`."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


def invert_positive_definite(matrix: NDArray[Precision]) -> NDArray[Precision]:
    """Of a positive definite matrix, in its own precision and at a third of the general cost."""
    factor, invert = lapack.get_lapack_funcs(("potrf", "potri"), [matrix])
    lower, _ = invert(factor(matrix.T, lower=True)[0], lower=True, overwrite_c=True)
    inverse = lower.T + lower
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse
