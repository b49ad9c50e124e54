"""Accuracy, from nodes drawn at random. Actively chosen nodes are the hard ones, and would lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from scipy.special import betaincinv

from graph_al.project.history import Batch
from graph_al.project.state import State
from graph_al.project.votes import consensus

_TAIL = 0.025


@dataclass(frozen=True)
class Audit:
    """How good the predictions were at `labels` labels, on the nodes that were open then.

    Attributes:
        scored: the random nodes that count. Only rows down to the first gap do, as a person leaves
            the hard ones blank.
        accuracy, low, high: the share that was right, or the mean F1 of a node with several
            labels, and its 95% interval. They are None while no node counts.
        skipped, waiting, unused: rows that were skipped, lack an answer, or lie below the gap.
    """

    labels: int
    scored: int
    accuracy: float | None
    low: float | None
    high: float | None
    skipped: int
    waiting: int
    unused: int


def audits(state: State) -> list[Audit]:
    """Oldest first."""
    return [_audit(state, batch) for batch in state.history.audits]


def _audit(state: State, batch: Batch) -> Audit:
    votes, index = state.history.votes, state.version.index
    asked = [
        own for own in batch.questions if own.node in votes or index.position(own.node) is not None
    ]
    done = list(takewhile(lambda question: question.node in votes, asked))
    scores = [
        overlap(given, suggested or ())
        for node, suggested, _ in done
        if (given := consensus(votes[node])) is not None
    ]
    waiting = sum(question.node not in votes for question in asked)
    accuracy, low, high = interval(scores) if scores else (None, None, None)
    unused = len(asked) - len(done) - waiting
    return Audit(
        batch.labels, len(scores), accuracy, low, high, len(done) - len(scores), waiting, unused
    )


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
