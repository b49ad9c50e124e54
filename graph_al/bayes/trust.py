"""How much of the answers each channel explains, by the evidence for a Gaussian process."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.bayes.channels import SMOOTH, Channels
from graph_al.data.graph import Nodes

Doubles = NDArray[np.float64]

# What we expect before any answer, where edges join unlike nodes and where they join like ones.
_EXPECTED_SMOOTH, _EXPECTED_OTHERWISE = (0.1, 0.47), (0.12, 0.015)
_EXPECTED_NOISE = 0.47
# What those expectations weigh, in observations.
_CONFIDENCE, _NOISE_CONFIDENCE = 1.5, 50
_ROUNDS = 6
_MOST_ANSWERS = 400  # more would hardly change these few numbers, at a cubic cost


class Trust(NamedTuple):
    """The prior variance of each channel's weights, and the variance that none explains."""

    channels: Doubles
    noise: float


def learn_trust(channels: Channels, nodes: Nodes, targets: Doubles, freedom: int) -> Trust:
    """MacKay's fixed point for the marginal likelihood, drawn towards what we expected.

    `targets` are (n, C), with unit variance in each of their `freedom` independent columns.
    """
    count = len(channels.names)
    prior = np.append(_expected(channels), _EXPECTED_NOISE)
    confidence = np.append(np.full(count, _CONFIDENCE), _NOISE_CONFIDENCE)

    kept = np.linspace(0, len(nodes) - 1, min(len(nodes), _MOST_ANSWERS)).astype(int)
    vectors, targets = channels.rows(nodes[kept]).T.astype(np.float64), targets[kept]
    parts = [vectors[channels.owners == channel] for channel in range(count)]
    kernels = np.array([*(part.T @ part for part in parts), np.eye(len(kept))])
    kernels = kernels.reshape(len(prior), -1)

    variances = prior
    for _ in range(_ROUNDS):
        inverse = np.linalg.inv((variances @ kernels).reshape(len(kept), len(kept)))
        duals = inverse @ targets
        squared_weights = variances**2 * (kernels @ (duals @ duals.T).ravel())
        determined_weights = freedom * variances * (kernels @ inverse.ravel())
        variances = (squared_weights + confidence * prior) / (determined_weights + confidence)
    return Trust(variances[:-1], variances[-1])


def _expected(channels: Channels) -> list[float]:
    ends = [_EXPECTED_SMOOTH if name in SMOOTH else _EXPECTED_OTHERWISE for name in channels.names]
    return [np.interp(channels.homophily, (0, 1), pair) for pair in ends]
