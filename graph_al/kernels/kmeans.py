"""k-means for many points.

The density score clusters the whole pool again at every query. scikit-learn spends milliseconds per
call on set-up, holds the GIL for it, and changes process-wide thread limits, so runs could not
share a process. Points are (D, n) here, so that every inner loop runs along the points.
"""

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.compiler import kernel
from graph_al.kernels.linear import Matrix, Rows

_MAX_ROUNDS = 30
_SETTLED = 0.999  # stop once a round lowers the sum of squares by less than a thousandth
_CHUNK = 512  # points whose coordinates stay in the processor's cache while all centres pass


@kernel
def kmeans(points: Matrix, draws: NDArray[np.float64]) -> tuple[Matrix, Rows, NDArray[np.float32]]:
    """The centres, and each point's centre and distance. `draws` is uniform, one per cluster."""
    squares = np.full(points.shape[1], np.inf, np.float32)
    owners = np.zeros(points.shape[1], np.uint32)
    centres = _seed(points, draws, squares, owners)
    for _ in range(_MAX_ROUNDS):
        before = _sum(squares)
        _move(centres, points, owners)
        squares[:] = np.inf
        _claim(points, centres, 0, len(centres), squares, owners)
        if _sum(squares) >= _SETTLED * before:
            break
    return centres, owners, np.sqrt(squares)


@kernel
def _seed(
    points: Matrix, draws: NDArray[np.float64], squares: NDArray[np.float32], owners: Rows
) -> Matrix:
    """k-means++: each centre is a point, drawn by its squared distance from the earlier ones."""
    centres = np.empty((len(draws), len(points)), np.float32)
    chosen = int(draws[0] * len(squares))
    for cluster, draw in enumerate(draws):
        if cluster:
            chosen, left = 0, draw * _sum(squares)
            while chosen < len(squares) - 1 and left >= squares[chosen]:
                left -= squares[chosen]
                chosen += 1
        for axis in range(len(points)):
            centres[cluster, axis] = points[axis, chosen]
        _claim(points, centres, cluster, cluster + 1, squares, owners)
    return centres


@kernel
def _claim(
    points: Matrix,
    centres: Matrix,
    first: int,
    end: int,
    squares: NDArray[np.float32],
    owners: Rows,
) -> None:
    """Let centres `first` to `end` take over the points that they are nearest to."""
    scratch = np.empty(_CHUNK, np.float32)
    for start in range(0, len(squares), _CHUNK):
        best, owner = squares[start : start + _CHUNK], owners[start : start + _CHUNK]
        for cluster in range(first, end):
            scratch[:] = 0
            for axis in range(len(points)):
                coordinates, centre = points[axis, start : start + _CHUNK], centres[cluster, axis]
                for i in range(len(best)):
                    scratch[i] += (coordinates[i] - centre) * (coordinates[i] - centre)
            for i in range(len(best)):
                owner[i] = np.uint32(cluster) if scratch[i] < best[i] else owner[i]
                best[i] = min(scratch[i], best[i])


@kernel
def _move(centres: Matrix, points: Matrix, owners: Rows) -> None:
    """Move each centre that owns points to their mean."""
    sums, sizes = np.zeros(centres.shape), np.zeros(len(centres))
    for i, owner in enumerate(owners):
        sizes[owner] += 1
        for axis in range(len(points)):
            sums[owner, axis] += points[axis, i]
    for cluster, size in enumerate(sizes):
        for axis in range(len(points) if size else 0):
            centres[cluster, axis] = sums[cluster, axis] / size


@kernel
def _sum(values: NDArray[np.float32]) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total
