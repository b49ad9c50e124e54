"""How often each annotator is right, and so what each node's answers amount to.

An annotator gives the true class with one probability, and else any other (Dawid and Skene 1979,
with one coin). The model's forecast from all other nodes is the prior of a node's true class, so
annotators can be told apart even if no two of them ever meet.
"""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from graph_al.bayes.kernel_variances import Doubles
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.data.graph import Nodes
from graph_al.data.task import Indicators

_EXPECTED, _CONFIDENCE = 0.92, 6  # an annotator's reliability, and what that weighs, in answers
_SHARPNESSES = np.geomspace(0.5, 8, 13)
_REFITS, _ROUNDS, _ROUNDS_PER_PRIOR = 2, 15, 3
_CERTAIN = 1 - 1e-12
_SUREST, _LEAST_WEIGHT = 0.98, 0.01


class Votes(NamedTuple):
    """All answers that count, a row for each."""

    places: NDArray[np.intp]  # of their nodes, among the answered ones
    annotators: NDArray[np.intp]  # numbered from 0
    answers: Indicators


class AggregatedLabels(NamedTuple):
    """What the ballots amount to: a row for each answered node, but for `reliabilities`."""

    answers: Indicators
    weights: Doubles  # at most 1, which an answer of the best annotator gets
    doubts: Doubles  # the chance that the answer is wrong
    reliabilities: Doubles  # for each annotator


def dawid_skene(
    blank: BayesianLinearModel, nodes: Nodes, ballots: Votes, trusted: NDArray[np.bool_]
) -> AggregatedLabels:
    """`blank` is a belief without answers, which stays so. `trusted` marks who is always right."""
    count = len(trusted)
    said = _as_options(blank, ballots.answers)
    reliabilities = np.where(trusted, _CERTAIN, _EXPECTED)
    evidence = _evidence(len(nodes), ballots, said, reliabilities)
    verdict = _verdict(blank, evidence, evidence, reliabilities)
    for _ in range(_REFITS):
        belief = copy.copy(blank)
        belief.hold(nodes, verdict.answers, verdict.weights)
        forecast = _forecast(belief)
        for turn in range(_ROUNDS):
            if turn % _ROUNDS_PER_PRIOR == 0:
                prior = _fittest_prior(forecast, evidence)
            truths = softmax(prior + evidence, axis=2)
            right = (truths[ballots.places] * said).sum(axis=2).mean(axis=1)
            hits, counts = (np.bincount(ballots.annotators, own, count) for own in (right, None))
            reliabilities = (hits + _EXPECTED * _CONFIDENCE) / (counts + _CONFIDENCE)
            reliabilities[trusted] = _CERTAIN
            evidence = _evidence(len(nodes), ballots, said, reliabilities)
        verdict = _verdict(blank, evidence, prior + evidence, reliabilities)
    return verdict


def _as_options(belief: BayesianLinearModel, answers: Indicators) -> Indicators:
    """(n, decisions, options): one decision among C classes, or C between no and yes."""
    return np.stack([~answers, answers], axis=2) if belief.task.multilabel else answers[:, None]


def _forecast(belief: BayesianLinearModel) -> Doubles:
    """Scores of each option from all other nodes' answers: logits, but for a factor."""
    scores, deviations = belief.left_out()
    if not belief.task.multilabel:
        return (scores / deviations)[:, None]
    chances = belief.label_chances(scores).clip(1 - _SUREST, _SUREST)
    return np.log(np.stack([1 - chances, chances], axis=2), dtype=np.float64) / 2


def _fittest_prior(forecast: Doubles, evidence: Doubles) -> Doubles:
    priors = (log_softmax(sharpness * forecast, axis=2) for sharpness in _SHARPNESSES)
    return max(priors, key=lambda prior: np.log(np.exp(prior + evidence).sum(axis=2)).sum())


def _evidence(count: int, ballots: Votes, said: Indicators, reliabilities: Doubles) -> Doubles:
    """Each option's log likelihood, less the best one's. Nobody counts as worse than chance."""
    options = said.shape[2]
    own = np.maximum(reliabilities, 1.01 / options)[ballots.annotators, None, None]
    evidence = np.zeros((count, *said.shape[1:]))
    np.add.at(evidence, ballots.places, np.log(np.where(said, own, (1 - own) / (options - 1))))
    return evidence - evidence.max(axis=2, keepdims=True)


def _verdict(
    belief: BayesianLinearModel, evidence: Doubles, logs: Doubles, reliabilities: Doubles
) -> AggregatedLabels:
    options = evidence.shape[2]
    is_said = evidence > evidence.min(axis=2, keepdims=True)
    chosen = np.where(is_said | ~is_said.any(axis=2, keepdims=True), logs, -np.inf).argmax(axis=2)
    alone, informed = (
        np.take_along_axis(softmax(own, axis=2), chosen[..., None], 2)[..., 0]
        for own in (evidence, logs)
    )
    best = reliabilities.max(where=reliabilities < _CERTAIN, initial=1.01 / options)
    signal = ((alone.mean(axis=1) * options - 1) / (best * options - 1)).clip(0, 1)
    weights = np.maximum(signal**2, _LEAST_WEIGHT)
    answers = chosen == 1 if belief.task.multilabel else chosen == np.arange(options)
    return AggregatedLabels(answers, weights, 1 - informed.min(axis=1), reliabilities)
