"""The three criteria that AGE mixes and ANRMAB chooses among."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.ranks import shares_below
from graph_al.strategies.base import View
from graph_al.strategies.density import Space, pool_density
from graph_al.strategies.entropy import pool_entropy
from graph_al.strategies.pagerank import pool_pagerank

Criterion = Literal["entropy", "centrality", "density"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


def pool_scores(
    criterion: Criterion, view: View, damping: float, space: Space = "outputs"
) -> NDArray[np.float32]:
    if criterion == "centrality":
        return pool_pagerank(view, damping)
    return pool_entropy(view) if criterion == "entropy" else pool_density(view, space)


def percentiles(scores: NDArray[Any]) -> NDArray[np.float64]:
    """The share of scores that lie strictly below each, so that ties share a value."""
    return shares_below(scores.astype(np.float32, copy=False))
