"""Fit the correction table to the scores of randomly perturbed policies.

Around the weights w of a rollout, a standardised score is taken to be quadratic in the weights:

    score = CURVATURE × perturbation · (best(context) − w) + noise

With best(context) = context · table, that is a Bayesian linear regression for the table. Its
prior is zero, which is look-ahead, so the table moves only as far as the scores support.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from graph_al.bayes.kernel_variances import Doubles
from graph_al.data.task import Floats
from graph_al.policy.correction import TABLE_SHAPE
from graph_al.policy_training.correction.rollouts import Rollouts

_CURVATURE = 0.22
_MIN_SCORE_STD = 1.5  # in F1 points: tasks whose episodes differ by less get less weight
_NOISE_VARIANCE = 1.6  # above one, as an episode's scores at different budgets are correlated
_PRIOR_STDS = 0.8, 0.25  # of the rows for the context features `always` and `spent`


class NormalEquations(NamedTuple):
    """Holds the normal equations, precision @ table = rhs, for the flattened table."""

    precision: Doubles
    rhs: Doubles

    @classmethod
    def of(cls, rollouts: Rollouts, weight: float = 1) -> Self:
        """Build the equations of one task's rollouts, which count with the sample `weight`."""
        scores = rollouts.scores.mean(axis=2, dtype=float)
        scores = (scores - scores.mean(axis=0)) / np.hypot(scores.std(axis=0), _MIN_SCORE_STD)
        # An episode's context is correlated with its noise, so all use the task's mean context.
        contexts, weights = rollouts.contexts.mean(axis=0), rollouts.weights.mean(axis=0)
        slopes = _CURVATURE * rollouts.perturbations.astype(float)
        rows = np.einsum("bs,ew->ebsw", contexts, slopes).reshape(scores.size, -1)
        targets = (scores + slopes @ weights.T).ravel()
        weighted = weight / _NOISE_VARIANCE * rows.T
        return cls(weighted @ rows, weighted @ targets)

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        """Sum the equations of several tasks."""
        return cls._make(map(sum, zip(*parts, strict=True)))


def fit_table(
    systems: Iterable[tuple[str, NormalEquations]], prior_std: float, family_std: float = 0
) -> Floats:
    """Return the posterior mean of the table.

    Args:
        systems: each task's normal equations, with the name of its family.
        prior_std: the prior std of a context feature's effect on a weight.
        family_std: if above 0, each family has its own teacher: a random effect with this standard
            deviation on the table's constant row. The table is then what the teachers share.
    """
    families = defaultdict(list)
    for family, system in systems:
        families[family].append(system)
    stds, effects = np.full(TABLE_SHAPE, prior_std, float), np.zeros(TABLE_SHAPE)
    stds[:2].T[:], effects[0] = _PRIOR_STDS, family_std
    variances, totals = effects.ravel() ** 2, map(NormalEquations.total, families.values())
    precision, rhs = NormalEquations.total(_marginalise(total, variances) for total in totals)
    table = np.linalg.solve(precision + np.diag(stds.ravel() ** -2), rhs)
    return table.reshape(TABLE_SHAPE).astype(np.float32)


def _marginalise(family: NormalEquations, variances: Doubles) -> NormalEquations:
    """Return a family's equations with its random effect, of these `variances`, integrated out."""
    damping = np.eye(len(variances)) + family.precision * variances
    return NormalEquations._make(np.linalg.solve(damping, part) for part in family)
