"""Estimates proportions with 95% confidence intervals, from simple or stratified random samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import betaincinv

_TAIL_PROBABILITY = 0.025


@dataclass(frozen=True)
class Estimate:
    """Holds a point estimate, `value`, and its 95% confidence interval from `low` to `high`."""

    value: float
    low: float
    high: float


class Stratum(NamedTuple):
    """Holds a stratum's size, and the scores, from 0 to 1, of a random sample of its nodes."""

    size: float
    scores: Sequence[float]


def clopper_pearson(mean: float, count: float) -> Estimate:
    """Return the Clopper-Pearson interval for the mean of `count` scores.

    It is conservative for scores that lie between 0 and 1.
    """
    right, wrong = mean * count, (1 - mean) * count
    low = betaincinv(right, wrong + 1, _TAIL_PROBABILITY) if right > 0 else 0
    high = betaincinv(right + 1, wrong, 1 - _TAIL_PROBABILITY) if wrong > 0 else 1
    return Estimate(mean, float(low), float(high))


def estimate_mean(strata: Sequence[Stratum]) -> Estimate | None:
    """Estimate the mean score of all nodes in the strata, or return None if there is no score.

    The interval is Clopper-Pearson's at the effective sample size (Korn and Graubard 1998). It is
    widened so that a stratum without scores may have any mean.
    """
    sampled = [stratum for stratum in strata if stratum.scores]
    if not sampled:
        return None
    total = sum(size for size, _ in sampled)
    mean = min(sum(size / total * (sum(scores) / len(scores)) for size, scores in sampled), 1)
    effective_size = total**2 / sum(size**2 / len(scores) for size, scores in sampled)
    interval, share = clopper_pearson(mean, effective_size), total / sum(size for size, _ in strata)
    return Estimate(mean, interval.low * share, interval.high * share + 1 - share)


def estimate_recall(positive: Sequence[Stratum], negative: Sequence[Stratum]) -> Estimate | None:
    """Estimate a class's recall from the strata that were, and were not, predicted as that class.

    A score is 1 for a true member of the class. Returns None if no member was sampled.
    """
    hits, misses = _estimate_members(positive), _estimate_members(negative)
    if not hits.value + misses.value:
        return None
    pairs = (hits.value, misses.value), (hits.low, misses.high), (hits.high, misses.low)
    return Estimate(*(hit / (hit + miss) if hit else 0.0 for hit, miss in pairs))


def _estimate_members(strata: Sequence[Stratum]) -> Estimate:
    """Estimate how many nodes of the strata are members of the class, as a count."""
    total, share = sum(size for size, _ in strata), estimate_mean(strata) or Estimate(0, 0, 1)
    return Estimate(total * share.value, total * share.low, total * share.high)
