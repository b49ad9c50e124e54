"""Accuracy, from nodes drawn at random. Actively chosen nodes are the hard ones, and would lie."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat, takewhile
from typing import NamedTuple

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.data.task import Indicators
from graph_al.project.history import Batch
from graph_al.project.reports.intervals import Estimate, Stratum, interval, mean_of, recall_of
from graph_al.project.state import State


@dataclass(frozen=True)
class ClassAudit:
    """A class's `members` among the scored nodes. An estimate is None where nothing bears on it."""

    members: int
    precision: Estimate | None
    recall: Estimate | None


@dataclass(frozen=True)
class Audit:
    """How good the predictions were at `labels` labels, on the nodes that were open then.

    Attributes:
        scored: the random nodes that count. Only rows down to the first gap do, as a person leaves
            the hard ones blank.
        accuracy, low, high: the share that was right, or the mean F1 of a node with several
            labels, and its 95% interval. They are None while no node counts.
        skipped, waiting, unused: rows that were skipped, lack an answer, or lie below the gap.
        stratified: whether it drew equally many nodes of each predicted class.
        classes: precision and recall, by class.
    """

    labels: int
    scored: int
    accuracy: float | None
    low: float | None
    high: float | None
    skipped: int
    waiting: int
    unused: int
    stratified: bool = False
    classes: dict[str, ClassAudit] = field(default_factory=dict)


class Checked(NamedTuple):
    """A node of an audit."""

    stratum: int
    given: Sequence[str]
    predicted: Sequence[str]


def audits(state: State) -> list[Audit]:
    """Oldest first."""
    return [_audit(state, batch) for batch in state.history.audits]


def stratified_draw(
    decided: Indicators, count: int, rng: np.random.Generator
) -> tuple[Nodes, Nodes, list[int]]:
    """Rows of `decided`, their strata and the strata's sizes.

    A node's stratum is its rarest predicted class. Each turn takes a node of every stratum, so
    that an audit may stop anywhere, and in a new order, so that a row's place gives nothing away.
    """
    rarest_first = np.argsort(decided.sum(axis=0), kind="stable")
    marks = np.column_stack([decided[:, rarest_first], np.ones(len(decided), bool)])
    _, strata, sizes = np.unique(marks.argmax(axis=1), return_inverse=True, return_counts=True)
    grouped = np.lexsort((rng.random(len(strata)), strata))
    turns = np.arange(len(strata)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rows = grouped[np.lexsort((rng.random(len(strata)), turns))][:count]
    return rows, strata[rows], sizes.tolist()


def accuracy_of(checked: Sequence[Checked], sizes: Sequence[int]) -> Estimate | None:
    """`sizes` are those of the strata, or none for a plain sample."""
    scores: list[list[float]] = [[] for _ in sizes or [1]]
    for own in checked:
        scores[own.stratum].append(overlap(own.given, own.predicted))
    return mean_of(list(map(Stratum, sizes or [1], scores)))


def class_audit(name: str, checked: Sequence[Checked], sizes: Sequence[int]) -> ClassAudit:
    found: list[Stratum] = []
    missed: list[Stratum] = []
    for number, size in enumerate(sizes or [1]):
        rows = [own for own in checked if own.stratum == number]
        for strata, is_predicted in ((found, True), (missed, False)):
            if scores := [name in o.given for o in rows if (name in o.predicted) == is_predicted]:
                strata.append(Stratum(size * len(scores) / len(rows), scores))
        missed += [] if rows else [Stratum(size, [])]
    hits = [name in own.predicted for own in checked if name in own.given]
    plain = Estimate(*interval(hits)) if hits else None
    return ClassAudit(len(hits), mean_of(found), recall_of(found, missed) if sizes else plain)


def overlap(given: Sequence[str], predicted: Sequence[str]) -> float:
    """A node's F1, which is 1 or 0 where it has one class."""
    sizes = len(given) + len(predicted)
    return 2 * len(set(given) & set(predicted)) / sizes if sizes else 1.0


def _audit(state: State, batch: Batch) -> Audit:
    index = state.version.index
    answers = state.audit_answers(own.node for own in batch.questions)
    asked = [
        (own, stratum)
        for own, stratum in zip(batch.questions, batch.strata or repeat(0), strict=False)
        if own.node in answers or index.position(own.node) is not None
    ]
    done = list(takewhile(lambda row: row[0].node in answers, asked))
    checked = [
        Checked(stratum, given, own.suggested or ())
        for own, stratum in done
        if (given := answers[own.node]) is not None
    ]
    waiting = sum(own.node not in answers for own, _ in asked)
    accuracy = accuracy_of(checked, batch.sizes)
    names = state.history.classes.names if checked else []
    return Audit(
        batch.labels,
        len(checked),
        accuracy=accuracy.value if accuracy else None,
        low=accuracy.low if accuracy else None,
        high=accuracy.high if accuracy else None,
        skipped=len(done) - len(checked),
        waiting=waiting,
        unused=len(asked) - len(done) - waiting,
        stratified=bool(batch.sizes),
        classes={name: class_audit(name, checked, batch.sizes) for name in names},
    )
