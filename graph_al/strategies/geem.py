"""GEEM reduces the expected error of a logistic regression on the propagated features."""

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

_MAX_STEPS, _TOLERANCE = 30, 0.05  # Newton's method stops once no logit moves by this much
_CHUNK_ENTRIES = 2**18  # few enough to stay in the processor's cache


@settings
class GEEM(Strategy):
    """Picks the node whose label minimises the expected error (Regol et al., 2020).

    Within a batch, each pick counts with its predicted label, as in the paper's PreGEEM.

    Attributes:
        hops: how many times the features are propagated.
        inverse_penalty: the inverse strength of the L2 penalty, like scikit-learn's C.
        candidates: how many pool nodes are drawn and scored for each pick.
        witnesses: how many reference nodes are drawn to estimate the error on.
    """

    hops: NonNegativeInt
    inverse_penalty: PositiveFloat
    candidates: PositiveInt
    witnesses: PositiveInt

    def select(self, view: View, count: int) -> Nodes:
        """Pick the candidate of least expected error, refitting the regression for each pick."""
        inputs, scale = _scaled_inputs(view.graph, self.hops), np.float32(self.inverse_penalty**0.5)
        nodes, answers, pool = view.labelled, view.answers, view.pool
        weights = view.memory.get("weights", np.zeros((view.task.num_classes, inputs.shape[1])))
        for _ in range(count):
            model = OneVsRestLogistic.fit(scale * inputs[nodes], answers, weights)
            weights = view.memory["weights"] = model.weights
            drawn = sample(view.rng, pool, self.candidates)
            references = scale * inputs[sample(view.rng, view.graph.target_nodes, self.witnesses)]
            risks = expected_risks(model, scale * inputs[drawn], references, view.task.multilabel)
            pick = drawn[risks.argmin()]
            guess = view.task.decide(_sigmoid(scale * inputs[[pick]] @ weights.T))
            nodes, pool = np.append(nodes, pick), pool[pool != pick]
            answers = np.vstack([answers, guess])
        return nodes[len(view.labelled) :]


class OneVsRestLogistic(NamedTuple):
    """Holds one logistic regression for each class against the rest, with a unit L2 penalty."""

    weights: Floats  # (C, F)
    basis: Floats  # (F, R): orthonormal columns that span the training rows
    shrinkage: Floats  # (C, R, R): I − H⁻¹ in that basis, where H is the loss's Hessian

    @classmethod
    def fit(cls, rows: Floats, answers: Indicators, start: Floats) -> "OneVsRestLogistic":
        """Fit by Newton's method within the span of `rows`, from the (C, F) weights `start`."""
        basis = np.linalg.qr(rows.T)[0]
        rows, identity = rows @ basis, np.eye(basis.shape[1], dtype=np.float32)
        weights = start.astype(np.float32) @ basis
        for _ in range(_MAX_STEPS):
            probs = _sigmoid(weights @ rows.T)
            inverses = np.linalg.inv(identity + (probs * (1 - probs))[:, None] * rows.T @ rows)
            step = (inverses @ ((answers.T - probs) @ rows - weights)[..., None])[..., 0]
            change = np.abs(step @ rows.T).max(initial=0)
            weights += step / max(change / 2, 1)  # longer steps can overshoot
            if change < _TOLERANCE:
                break
        return cls(weights @ basis.T, basis, identity - inverses)


def expected_risks(
    model: OneVsRestLogistic, candidates: Floats, references: Floats, multilabel: bool
) -> Floats:
    """Return, for each candidate, the expected error on the reference nodes once it is labelled.

    The expectation is over the candidate's predicted label. One Newton step approximates the refit
    after each possible label.
    """
    projected = candidates @ model.basis
    shrunk = projected @ model.shrinkage
    # (C, candidates, references)
    covariances = candidates @ references.T - shrunk @ (model.basis.T @ references.T)
    variances = np.square(candidates).sum(axis=1) - (shrunk * projected).sum(axis=2)
    probs = _sigmoid(model.weights @ candidates.T)
    covariances /= (1 + probs * (1 - probs) * variances)[..., None]
    logits = (model.weights @ references.T)[:, None]

    def risks_of(chunk: Nodes) -> Floats:
        prior, slopes = probs[:, chunk], covariances[:, chunk]
        after_no = logits - prior[..., None] * slopes
        no, yes = _sigmoid(after_no), _sigmoid(after_no + slopes)
        if multilabel:
            errors = [np.minimum(after, 1 - after).mean(axis=2) for after in (no, yes)]
            return ((1 - prior) * errors[0] + prior * errors[1]).mean(axis=0)
        best = no.max(axis=0)
        is_best = no == best
        second = np.where(is_best.sum(axis=0) > 1, best, (no * ~is_best).max(axis=0))
        confidence = np.maximum(yes, np.where(is_best, second, best)) / (no.sum(axis=0) - no + yes)
        return (prior * (1 - confidence.mean(axis=2))).sum(axis=0) / prior.sum(axis=0)

    chunks = min(-(-covariances.size // _CHUNK_ENTRIES), len(candidates))
    return np.concatenate(list(map(risks_of, np.array_split(np.arange(len(candidates)), chunks))))


@cached_per_graph
def _scaled_inputs(graph: Graph, hops: int) -> Floats:
    """Return the propagated features, scaled to unit mean squared length, and an intercept."""
    features = propagated_features(graph, hops)
    length = np.sqrt(np.square(features).sum(axis=1).mean()) + np.float32(1e-6)
    return np.pad(features / length, ((0, 0), (0, 1)), constant_values=1)


def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))
