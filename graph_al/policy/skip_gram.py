"""Train skip-gram with negative sampling (Mikolov et al., 2013) on walks over a graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import inline_kernel, kernel
from graph_al.kernels.linalg import Indices, Matrix, dot
from graph_al.kernels.simd import LANES, LINE_FLOATS, load, load_line, pad, padded_zeros, store
from graph_al.kernels.vector_math import maximum, minimum
from graph_al.utils.progress import show_progress

Walks = NDArray[np.int32]  # (walks, steps) of nodes

# word2vec's defaults.
_NEGATIVES, _RATES, _NOISE_POWER = 5, (0.025, 0.0001), 0.75
_TARGETS = 1 + _NEGATIVES
_SLOTS_PER_NODE = 20  # in the table that negatives are drawn from
_WALKS_PER_CALL = 2000


def skip_gram(
    walks: Walks, size: int, dimensions: int, window: int, rng: np.random.Generator
) -> Matrix:
    """Return (size, dimensions) vectors that are similar for nodes which walks visit together.

    Training makes one pass on one thread, as several threads would update the vectors in an
    unrepeatable order.
    """
    vectors = pad(rng.uniform(-1, 1, (size, dimensions)) / dimensions)
    outputs = padded_zeros(size, dimensions)
    odds = np.bincount(walks.ravel(), minlength=size) ** _NOISE_POWER
    slots = np.ceil(_SLOTS_PER_NODE * odds / odds.mean()).astype(np.int64)
    noise = np.repeat(np.arange(size, dtype=np.int32), slots)
    rates = np.linspace(*_RATES, len(walks), dtype=np.float32)
    for first in show_progress(range(0, len(walks), _WALKS_PER_CALL), "struc2vec skip-gram"):
        chunk = slice(first, first + _WALKS_PER_CALL)
        words = walks[chunk].shape
        targets = noise[rng.integers(len(noise), size=(*words, _TARGETS), dtype=np.int32)]
        targets[..., 0] = walks[chunk]
        radii = rng.integers(1, window + 1, words, np.int32)
        _train_on_walks(walks[chunk], rates[chunk], radii, targets, vectors, outputs)
    return vectors[:, :dimensions].copy()


@kernel
def _train_on_walks(
    walks: Walks,
    rates: NDArray[np.float32],
    radii: NDArray[np.int32],
    targets: NDArray[np.int32],
    vectors: Matrix,
    outputs: Matrix,
) -> None:
    """Take one SGD step for each position of each walk, updating `vectors` and `outputs`.

    `radii` holds each position's window radius, and `targets` its node followed by its negative
    samples.
    """
    window = np.empty(2 * radii.max(), np.uint32)
    before = np.empty((len(window), vectors.shape[1]), np.float32)
    errors = np.zeros((1, len(window) * _TARGETS + LINE_FLOATS), np.float32)
    steps = walks.shape[1]
    for number in range(len(walks)):
        for step in range(steps):
            radius, size = radii[number, step], 0
            for other in range(max(step - radius, 0), min(step + radius + 1, steps)):
                if other != step:
                    window[size] = walks[number, other]
                    size += 1
            samples = targets[number, step]
            _sgd_step(vectors, window[:size], outputs, samples, rates[number], before, errors)


@inline_kernel
def _sgd_step(
    vectors: Matrix,
    window: Indices,
    outputs: Matrix,
    targets: NDArray[np.int32],
    rate: np.float32,
    before: Matrix,
    errors: Matrix,
) -> None:
    """Take one logistic SGD step that moves a window's nodes towards `targets[0]`.

    The other targets are negative samples. The window's nodes take the step together (Ji et al.,
    2016), so that no product waits for another. `before` and `errors` are scratch space.
    """
    for i, node in enumerate(window):
        for lane in range(0, vectors.shape[1], LANES):
            store(before, i, lane, load(vectors, node, lane))
        for slot in range(_TARGETS):
            errors[0, i * _TARGETS + slot] = dot(vectors, node, outputs, np.uint32(targets[slot]))
    for first in range(0, len(window) * _TARGETS, LINE_FLOATS):
        store(errors, 0, first, -rate * _sigmoid(load_line(errors, 0, first)))
    for i in range(len(window)):
        errors[0, i * _TARGETS] += rate
    for lane in range(0, vectors.shape[1], LANES):
        for i, node in enumerate(window):
            lanes = load(vectors, node, lane)
            for slot in range(_TARGETS):
                lanes += errors[0, i * _TARGETS + slot] * load(outputs, targets[slot], lane)
            store(vectors, node, lane, lanes)
        for slot in range(_TARGETS):
            lanes = load(outputs, targets[slot], lane)
            for i in range(len(window)):
                lanes += errors[0, i * _TARGETS + slot] * load(before, i, lane)
            store(outputs, targets[slot], lane, lanes)


@inline_kernel
def _sigmoid(line: Any) -> Any:
    """Approximate the sigmoid within 0.001, by a Padé approximant of tanh.

    word2vec's lookup table is coarser.
    """
    half = minimum(maximum(0.5 * line, -3.64), 3.64)
    square = half * half
    return 0.5 + 0.5 * half * (945 + square * (105 + square)) / (945 + square * (420 + 15 * square))
