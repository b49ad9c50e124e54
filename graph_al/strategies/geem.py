"""GEEM (Regol et al., 2020): expected error reduction, with logistic regression on Â²X."""

from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats, Indicators
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.featprop import propagated_features
from graph_al.strategies.sampling import sample
from graph_al.utils.settings import settings

_MOST_STEPS, _SETTLED = 30, 0.05  # of Newton's method, and a step's largest change of a logit
_ENTRIES_AT_ONCE = 2**18  # which stay in the processor's cache


@settings
class GEEM(Strategy):
    """Within a batch, each pick counts with its predicted answer, as in the paper's PreGEEM."""

    hops: NonNegativeInt
    inverse_penalty: PositiveFloat
    candidates: PositiveInt
    witnesses: PositiveInt

    def select(self, view: View, count: int) -> Nodes:
        table, scale = _inputs(view.graph, self.hops), np.float32(self.inverse_penalty**0.5)
        nodes, answers, pool = view.labelled, view.answers, view.pool
        weights = view.memory.get("weights", np.zeros((view.task.num_classes, table.shape[1])))
        for _ in range(count):
            fitted = Regression.fit(scale * table[nodes], answers, weights)
            weights = view.memory["weights"] = fitted.weights
            drawn = sample(view.rng, pool, self.candidates)
            witnesses = scale * table[sample(view.rng, view.graph.target_nodes, self.witnesses)]
            risks = expected_risks(fitted, scale * table[drawn], witnesses, view.task.multilabel)
            pick = drawn[risks.argmin()]
            guess = view.task.decide(_sigmoid(scale * table[[pick]] @ weights.T))
            nodes, pool = np.append(nodes, pick), pool[pool != pick]
            answers = np.vstack([answers, guess])
        return nodes[len(view.labelled) :]


class Regression(NamedTuple):
    """One logistic regression for each class against the rest, with a unit penalty."""

    weights: Floats  # (C, F)
    span: Floats  # (F, R): orthonormal columns that span the answered rows
    settled: Floats  # (C, R, R): within the span, I less the inverse of the loss's Hessian

    @classmethod
    def fit(cls, rows: Floats, answers: Indicators, start: Floats) -> "Regression":
        span = np.linalg.qr(rows.T)[0]
        rows, identity = rows @ span, np.eye(span.shape[1], dtype=np.float32)
        weights = start.astype(np.float32) @ span
        for _ in range(_MOST_STEPS):
            chances = _sigmoid(weights @ rows.T)
            inverses = np.linalg.inv(identity + (chances * (1 - chances))[:, None] * rows.T @ rows)
            step = (inverses @ ((answers.T - chances) @ rows - weights)[..., None])[..., 0]
            change = np.abs(step @ rows.T).max(initial=0)
            weights += step / max(change / 2, 1)  # longer steps can overshoot
            if change < _SETTLED:
                break
        return cls(weights @ span.T, span, identity - inverses)


def expected_risks(
    fitted: Regression, candidates: Floats, witnesses: Floats, multilabel: bool
) -> Floats:
    """For each candidate, the witnesses' expected error once it is answered.

    One Newton step stands for the refit after each possible answer.
    """
    near, far = candidates @ fitted.span, fitted.span.T @ witnesses.T
    moves = near @ fitted.settled
    covariances = candidates @ witnesses.T - moves @ far  # (C, candidates, witnesses)
    variances = np.square(candidates).sum(axis=1) - (moves * near).sum(axis=2)
    chances = _sigmoid(fitted.weights @ candidates.T)
    covariances /= (1 + chances * (1 - chances) * variances)[..., None]
    logits = (fitted.weights @ witnesses.T)[:, None]

    def risks(part: Nodes) -> Floats:
        own, slopes = chances[:, part], covariances[:, part]
        after_no = logits - own[..., None] * slopes
        no, yes = _sigmoid(after_no), _sigmoid(after_no + slopes)
        if multilabel:
            errors = [np.minimum(each, 1 - each).mean(axis=2) for each in (no, yes)]
            return ((1 - own) * errors[0] + own * errors[1]).mean(axis=0)
        best = no.max(axis=0)
        is_best = no == best
        second = np.where(is_best.sum(axis=0) > 1, best, (no * ~is_best).max(axis=0))
        surest = np.maximum(yes, np.where(is_best, second, best)) / (no.sum(axis=0) - no + yes)
        return (own * (1 - surest.mean(axis=2))).sum(axis=0) / own.sum(axis=0)

    parts = min(-(-covariances.size // _ENTRIES_AT_ONCE), len(candidates))
    return np.concatenate([risks(own) for own in np.array_split(np.arange(len(candidates)), parts)])


@cached_per_graph
def _inputs(graph: Graph, hops: int) -> Floats:
    """Of a mean squared length of one, and with a column for the intercept."""
    features = propagated_features(graph, hops)
    length = np.sqrt(np.square(features).sum(axis=1).mean()) + np.float32(1e-6)
    return np.pad(features / length, ((0, 0), (0, 1)), constant_values=1)


def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))
