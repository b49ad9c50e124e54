"""Skip-gram with negative sampling (Mikolov et al. 2013), on walks over a graph's nodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import inlined, kernel
from graph_al.kernels.lanes import LANES, LINE, load, load_line, pad, padded, store
from graph_al.kernels.lanewise import maximum, minimum
from graph_al.kernels.linear import Matrix, Rows, dot
from graph_al.utils.parallel import progress

Walks = NDArray[np.int32]  # (walks, steps) of nodes

# word2vec's defaults.
_NEGATIVES, _RATES, _SMOOTHING = 5, (0.025, 0.0001), 0.75
_TARGETS = 1 + _NEGATIVES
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
        words = walks[part].shape
        targets = noise[rng.integers(len(noise), size=(*words, _TARGETS), dtype=np.int32)]
        targets[..., 0] = walks[part]
        reaches = rng.integers(1, window + 1, words, np.int32)
        _read_walks(walks[part], rates[part], reaches, targets, vectors, outputs)
    return vectors[:, :dimensions].copy()


@kernel
def _read_walks(
    walks: Walks,
    rates: NDArray[np.float32],
    reaches: NDArray[np.int32],
    targets: NDArray[np.int32],
    vectors: Matrix,
    outputs: Matrix,
) -> None:
    window = np.empty(2 * reaches.max(), np.uint32)
    before = np.empty((len(window), vectors.shape[1]), np.float32)
    errors = np.zeros((1, len(window) * _TARGETS + LINE), np.float32)
    steps = walks.shape[1]
    for number in range(len(walks)):
        for place in range(steps):
            reach, size = reaches[number, place], 0
            for other in range(max(place - reach, 0), min(place + reach + 1, steps)):
                if other != place:
                    window[size] = walks[number, other]
                    size += 1
            own = targets[number, place]
            _contrast(vectors, window[:size], outputs, own, rates[number], before, errors)


@inlined
def _contrast(
    vectors: Matrix,
    window: Rows,
    outputs: Matrix,
    targets: NDArray[np.int32],
    rate: np.float32,
    before: Matrix,
    errors: Matrix,
) -> None:
    """One logistic step that draws a window to the first of `targets`, and away from the others.

    Its nodes take the step together (Ji et al. 2016), so that no product waits for another.
    `before` and `errors` are scratch space.
    """
    for i, node in enumerate(window):
        for lane in range(0, vectors.shape[1], LANES):
            store(before, i, lane, load(vectors, node, lane))
        for slot in range(_TARGETS):
            errors[0, i * _TARGETS + slot] = dot(vectors, node, outputs, np.uint32(targets[slot]))
    for first in range(0, len(window) * _TARGETS, LINE):
        store(errors, 0, first, -rate * _sigmoid(load_line(errors, 0, first)))
    for i in range(len(window)):
        errors[0, i * _TARGETS] += rate
    for lane in range(0, vectors.shape[1], LANES):
        for i, node in enumerate(window):
            block = load(vectors, node, lane)
            for slot in range(_TARGETS):
                block += errors[0, i * _TARGETS + slot] * load(outputs, targets[slot], lane)
            store(vectors, node, lane, block)
        for slot in range(_TARGETS):
            block = load(outputs, targets[slot], lane)
            for i in range(len(window)):
                block += errors[0, i * _TARGETS + slot] * load(before, i, lane)
            store(outputs, targets[slot], lane, block)


@inlined
def _sigmoid(line: Any) -> Any:
    """Within 0.001, from a Padé approximant of tanh. word2vec's own table is coarser."""
    half = minimum(maximum(0.5 * line, -3.64), 3.64)
    square = half * half
    return 0.5 + 0.5 * half * (945 + square * (105 + square)) / (945 + square * (420 + 15 * square))
