"""From scores under random departures to the table that would have scored best.

Around the weights w that it played, a standardised score is taken to be quadratic in the weights:

    score = CURVATURE × departure · (best(situation) − w) + noise

With best(situation) = situation · table, that is a Bayesian linear regression for the table. Its
prior is zero, which is look-ahead, so a departure stays only as far as the scores bear it out.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graph_al.bayes.kernel_variances import Doubles
from graph_al.data.task import Floats
from graph_al.policy.correction import TABLE_SHAPE
from graph_al.policy_training.correction.rollouts import Rollouts

_CURVATURE = 0.22
_LEAST_SPREAD = 1.5  # in points: where episodes differ by less, little is at stake
_NOISE = 1.6  # above one, as an episode's budgets share its luck
_DOUBTS = 0.8, 0.25  # the prior deviations of the rows `always` and `spent`


class Evidence(NamedTuple):
    """The normal equations for the flattened table."""

    precision: Doubles
    pull: Doubles

    @classmethod
    def of(cls, practice: Rollouts, weight: float = 1) -> "Evidence":
        scores = practice.scores.mean(axis=2, dtype=float)
        scores = (scores - scores.mean(axis=0)) / np.hypot(scores.std(axis=0), _LEAST_SPREAD)
        # An episode's own situations follow from its luck, so all take the task's mean ones.
        situations, played = practice.situations.mean(axis=0), practice.weights.mean(axis=0)
        slopes = _CURVATURE * practice.departures.astype(float)
        rows = np.einsum("bs,ew->ebsw", situations, slopes).reshape(scores.size, -1)
        targets = (scores + slopes @ played.T).ravel()
        return cls(weight / _NOISE * rows.T @ rows, weight / _NOISE * rows.T @ targets)

    @classmethod
    def total(cls, parts: Iterable["Evidence"]) -> "Evidence":
        return cls._make(map(sum, zip(*parts, strict=True)))


def best_table(
    evidence: Iterable[tuple[str, Evidence]], doubt: float, family_spread: float = 0
) -> Floats:
    """The posterior mean.

    Args:
        evidence: each with the name of its family.
        doubt: the prior deviation of what a measure of the situation changes.
        family_spread: above 0, each family has a teacher of its own, whose weights may differ by
            about so much from the table's, and the table is distilled from the teachers.
    """
    families = defaultdict(list)
    for family, own in evidence:
        families[family].append(own)
    deviations, spreads = np.full(TABLE_SHAPE, doubt, float), np.zeros(TABLE_SHAPE)
    deviations[:2].T[:], spreads[0] = _DOUBTS, family_spread
    taught = (_distilled(Evidence.total(own), spreads.ravel() ** 2) for own in families.values())
    precision, pull = Evidence.total(taught)
    table = np.linalg.solve(precision + np.diag(deviations.ravel() ** -2), pull)
    return table.reshape(TABLE_SHAPE).astype(np.float32)


def _distilled(family: Evidence, variances: Doubles) -> Evidence:
    """What is left for the table, once the family's teacher has taken its own share."""
    damping = np.eye(len(variances)) + family.precision * variances
    return Evidence._make(np.linalg.solve(damping, part) for part in family)
