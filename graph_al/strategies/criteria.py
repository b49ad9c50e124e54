"""Score the pool by the three criteria that AGE and ANRMAB mix."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.ranks import compute_percentile_ranks
from graph_al.strategies.base import View
from graph_al.strategies.density import Space, pool_density
from graph_al.strategies.entropy import pool_entropy
from graph_al.strategies.pagerank import pagerank

Criterion = Literal["entropy", "centrality", "density"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


def score_pool(
    criterion: Criterion, view: View, damping: float, space: Space = "outputs"
) -> NDArray[np.float32]:
    """Return each pool node's score under one criterion; higher is better.

    `damping` is used only by centrality, and `space` only by density.
    """
    if criterion == "centrality":
        return pagerank(view.graph, damping)[view.pool]
    return pool_entropy(view) if criterion == "entropy" else pool_density(view, space)


def percentiles(scores: NDArray[Any]) -> NDArray[np.float64]:
    """Return the share of scores that lie strictly below each one, so ties share a value."""
    return compute_percentile_ranks(scores.astype(np.float32, copy=False))
