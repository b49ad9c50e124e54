"""Provides confidence intervals, and significance tests for many methods and graphs."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

ALPHA = 0.05


class AcrossGraphsTest(NamedTuple):
    """Summarises a method's gains across graphs: the mean, its 95% interval and Wilcoxon's p."""

    graphs: int
    wins: int
    losses: int
    difference: float
    low: float
    high: float
    p: float

    @classmethod
    def from_gains(cls, gains: pd.Series) -> "AcrossGraphsTest":
        """Test gains, one per graph, against zero. p is NaN for one graph, or if all are zero."""
        wins, losses, mean = int((gains > 0).sum()), int((gains < 0).sum()), gains.mean()
        p = stats.wilcoxon(gains).pvalue if len(gains) > 1 and wins + losses else np.nan
        half_width = ci_half_width(gains)
        return cls(len(gains), wins, losses, mean, mean - half_width, mean + half_width, p)


def ci_half_width(values: pd.Series | pd.DataFrame) -> float | pd.Series:
    """Return half the width of the mean's 95% t-interval; for a frame, that of each column."""
    return stats.t.isf(ALPHA / 2, values.count() - 1) * values.sem()


def holm_adjust(p: pd.Series) -> pd.Series:
    """Adjust p-values by Holm's method, which bounds the family-wise error rate. NaNs stay."""
    ascending = p.dropna().sort_values()
    scaled = ascending * np.arange(len(ascending), 0, -1)
    return scaled.cummax().clip(upper=1).reindex(p.index)


def friedman_test(scores: pd.DataFrame) -> tuple[float, float]:
    """Return Friedman's p for equal ranks, and Nemenyi's critical difference in mean rank.

    Args:
        scores: a row for each graph, and a column for each of at least three methods.
    """
    graphs, methods = scores.shape
    standard_error = np.sqrt(methods * (methods + 1) / (12 * graphs))
    critical = stats.studentized_range.isf(ALPHA, methods, np.inf) * standard_error
    return stats.friedmanchisquare(*scores.to_numpy().T).pvalue, critical
