"""Tests that stay honest when there are many of them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

LEVEL = 0.05


class AcrossGraphs(NamedTuple):
    """A method's gains on several graphs: their mean with its 95% interval, and Wilcoxon's p."""

    graphs: int
    wins: int
    losses: int
    difference: float
    low: float
    high: float
    p: float

    @classmethod
    def of(cls, gains: pd.Series) -> "AcrossGraphs":
        wins, losses, mean = int((gains > 0).sum()), int((gains < 0).sum()), gains.mean()
        p = stats.wilcoxon(gains).pvalue if len(gains) > 1 and wins + losses else np.nan
        return cls(len(gains), wins, losses, mean, mean - margin(gains), mean + margin(gains), p)


def margin(values: pd.Series | pd.DataFrame) -> float | pd.Series:
    """Half the width of the mean's 95% t-interval, for each column of a frame."""
    return stats.t.isf(LEVEL / 2, values.count() - 1) * values.sem()


def holm(p: pd.Series) -> pd.Series:
    """Holm's adjustment, which bounds the chance of any false finding among these tests."""
    ascending = p.dropna().sort_values()
    scaled = ascending * np.arange(len(ascending), 0, -1)
    return scaled.cummax().clip(upper=1).reindex(p.index)


def friedman(scores: pd.DataFrame) -> tuple[float, float]:
    """Friedman's p for equal ranks, and the least gap in mean rank that Nemenyi's test accepts.

    Args:
        scores: a row for each graph, and a column for each of at least three methods.
    """
    graphs, methods = scores.shape
    spread = np.sqrt(methods * (methods + 1) / (12 * graphs))
    critical = stats.studentized_range.isf(LEVEL, methods, np.inf) * spread
    return stats.friedmanchisquare(*scores.to_numpy().T).pvalue, critical
