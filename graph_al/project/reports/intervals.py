"""Shares with 95% intervals, from a random sample or from one that is stratified."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import betaincinv

_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A share, and its 95% interval."""

    value: float
    low: float
    high: float


class Stratum(NamedTuple):
    """Some nodes, and the scores from 0 to 1 of a random few of them."""

    size: float
    scores: Sequence[float]


def interval(scores: Sequence[float]) -> tuple[float, float, float]:
    """The mean and its Clopper-Pearson interval, which is cautious for fractional scores."""
    return _clopper_pearson(sum(scores) / len(scores), len(scores))


def mean_of(strata: Sequence[Stratum]) -> Estimate | None:
    """Over all their nodes, or None without any score.

    The interval is that of a plain sample which is as informative (Korn and Graubard 1998). A
    stratum without scores may hold anything.
    """
    seen = [own for own in strata if own.scores]
    if not seen:
        return None
    size = sum(own.size for own in seen)
    mean = min(sum(own.size / size * (sum(own.scores) / len(own.scores)) for own in seen), 1)
    effective = size**2 / sum(own.size**2 / len(own.scores) for own in seen)
    _, low, high = _clopper_pearson(mean, effective)
    share = size / sum(own.size for own in strata)
    return Estimate(mean, low * share, high * share + 1 - share)


def recall_of(found: Sequence[Stratum], missed: Sequence[Stratum]) -> Estimate | None:
    """The share of all members that lie in the first strata. A score says if a node is one."""
    hits, misses = (_members(strata) for strata in (found, missed))
    if not hits.value + misses.value:
        return None
    pairs = (hits.value, misses.value), (hits.low, misses.high), (hits.high, misses.low)
    return Estimate(*(own / (own + other) if own else 0.0 for own, other in pairs))


def _members(strata: Sequence[Stratum]) -> Estimate:
    size, share = sum(own.size for own in strata), mean_of(strata) or Estimate(0, 0, 1)
    return Estimate(size * share.value, size * share.low, size * share.high)


def _clopper_pearson(mean: float, count: float) -> tuple[float, float, float]:
    right, wrong = mean * count, (1 - mean) * count
    low = betaincinv(right, wrong + 1, _TAIL) if right > 0 else 0
    high = betaincinv(right + 1, wrong, 1 - _TAIL) if wrong > 0 else 1
    return mean, float(low), float(high)
