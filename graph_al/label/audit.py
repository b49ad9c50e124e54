"""Accuracy, from nodes drawn at random. Actively chosen nodes are the hard ones, and would lie."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from scipy.special import betaincinv

from graph_al.label.history import History, without_skips

_TAIL = 0.025


class Audit(NamedTuple):
    """Of the predictions that stood at `labels` labels, on the nodes that were open then."""

    labels: int
    scores: list[float]
    skipped: int
    waiting: int  # rows without an answer
    unused: int  # answered rows below the first of those


def audits(history: History) -> list[Audit]:
    """Oldest first. Only rows down to the first gap count: a person leaves the hard ones blank."""
    answers, found = history.answers, []
    longest = {batch.addition: batch for batch in history.batches if batch.audit}
    for addition, _, questions in longest.values():
        done = list(takewhile(lambda question: question.node in answers, questions))
        scores = [
            overlap(given, suggested or ())
            for node, suggested, _ in done
            if (given := answers[node]) is not None
        ]
        waiting = sum(question.node not in answers for question in questions)
        labels = len(without_skips(history.answers_at(addition)))
        unused = len(questions) - len(done) - waiting
        found.append(Audit(labels, scores, len(done) - len(scores), waiting, unused))
    return found


def overlap(given: Sequence[str], predicted: Sequence[str]) -> float:
    """A node's F1, which is 1 or 0 where it has one class."""
    sizes = len(given) + len(predicted)
    return 2 * len(set(given) & set(predicted)) / sizes if sizes else 1.0


def interval(scores: Sequence[float]) -> tuple[float, float, float]:
    """The mean and its 95% Clopper-Pearson interval, which is cautious for fractional scores."""
    right, wrong = sum(scores), len(scores) - sum(scores)
    low = betaincinv(right, wrong + 1, _TAIL) if right > 0 else 0
    high = betaincinv(right + 1, wrong, 1 - _TAIL) if wrong > 0 else 1
    return right / len(scores), float(low), float(high)
