"""Skip-gram with negative sampling (Mikolov et al. 2013), on walks over a graph's nodes."""

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel
from graph_al.kernels.lanes import LANES, load, pad, padded, store, zeros
from graph_al.kernels.linear import Matrix, dot
from graph_al.parallel import progress

Walks = NDArray[np.int32]  # (walks, steps) of nodes

# word2vec's defaults.
_NEGATIVES, _RATES, _SMOOTHING = 5, (0.025, 0.0001), 0.75
_SLOTS_PER_NODE = 20  # in the table that negatives are drawn from
_WALKS_PER_CALL = 2000


def skip_gram(
    walks: Walks, size: int, dimensions: int, window: int, rng: np.random.Generator
) -> Matrix:
    """Return (size, dimensions) vectors that are alike for nodes which the walks visit together.

    It makes one pass on one thread, as several would update the vectors in an unrepeatable order.
    """
    vectors = pad(rng.uniform(-1, 1, (size, dimensions)) / dimensions)
    outputs = padded(size, dimensions)
    odds = np.bincount(walks.ravel(), minlength=size) ** _SMOOTHING
    slots = np.ceil(_SLOTS_PER_NODE * odds / odds.mean()).astype(np.int64)
    noise = np.repeat(np.arange(size, dtype=np.int32), slots)
    rates = np.linspace(*_RATES, len(walks), dtype=np.float32)
    for first in progress(range(0, len(walks), _WALKS_PER_CALL), "struc2vec skip-gram"):
        part = slice(first, first + _WALKS_PER_CALL)
        _read_walks(walks[part], rates[part], window, noise, vectors, outputs, rng)
    return vectors[:, :dimensions].copy()


@kernel
def _read_walks(
    walks: Walks,
    rates: NDArray[np.float32],
    window: int,
    noise: NDArray[np.int32],
    vectors: Matrix,
    outputs: Matrix,
    rng: np.random.Generator,
) -> None:
    """The nodes of a window share their negatives (Ji et al. 2016), whose rows so stay in cache."""
    targets, errors = np.empty(1 + _NEGATIVES, np.int32), np.empty(1 + _NEGATIVES, np.float32)
    for number, walk in enumerate(walks):
        for place, centre in enumerate(walk):
            targets[0] = centre
            for slot in range(1, len(targets)):
                targets[slot] = noise[int(rng.random() * len(noise))]
            reach = 1 + int(rng.random() * window)
            for other in range(max(place - reach, 0), min(place + reach + 1, len(walk))):
                if other != place:
                    _contrast(vectors, walk[other], outputs, targets, rates[number], errors)


@kernel
def _contrast(
    vectors: Matrix,
    node: int,
    outputs: Matrix,
    targets: NDArray[np.int32],
    rate: np.float32,
    errors: NDArray[np.float32],
) -> None:
    """One logistic step that draws `node` to the first of `targets`, and away from the others."""
    for slot in range(len(errors)):
        errors[slot] = dot(vectors, node, outputs, targets[slot])
    for slot in range(len(errors)):
        errors[slot] = -rate / (np.float32(1) + np.exp(-errors[slot]))
    errors[0] += rate
    for lane in range(0, vectors.shape[1], LANES):
        own, change = load(vectors, node, lane), zeros()
        for slot in range(len(errors)):
            output = load(outputs, targets[slot], lane)
            change += errors[slot] * output
            store(outputs, targets[slot], lane, output + errors[slot] * own)
        store(vectors, node, lane, own + change)
