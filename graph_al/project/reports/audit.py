"""Estimates the accuracy from audits, which are random samples of the open nodes.

Actively picked nodes are the hard ones, so their answers would give a biased estimate.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat, takewhile
from typing import NamedTuple

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.data.task import Indicators
from graph_al.project.history import Batch
from graph_al.project.reports.intervals import (
    Estimate,
    Stratum,
    clopper_pearson,
    estimate_mean,
    estimate_recall,
)
from graph_al.project.state import ProjectState


@dataclass(frozen=True)
class ClassAudit:
    """Holds an audit's results for one class.

    Attributes:
        members: how many of the scored nodes belong to the class.
        precision, recall: the estimates, or None where no scored node bears on one.
    """

    members: int
    precision: Estimate | None
    recall: Estimate | None


@dataclass(frozen=True)
class Audit:
    """Reports how good the predictions were for the nodes that were open when an audit was drawn.

    Attributes:
        labels: the number of labelled nodes at that time.
        scored: the number of nodes that count. Only the rows above the first unanswered one do,
            because people leave the hard ones blank.
        accuracy, low, high: the share of right predictions, or in a multi-label project the nodes'
            mean F1, and its 95% interval. They are None while no node counts.
        skipped, waiting, unused: how many rows were skipped, lack an answer, or were answered
            below the first unanswered one.
        stratified: whether it drew equally many nodes of each predicted class.
        classes: the precision and the recall, by class.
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


class AuditedNode(NamedTuple):
    """Holds an audited node's stratum, its label, and the classes that had been predicted."""

    stratum: int
    label: Sequence[str]
    predicted: Sequence[str]


def draw_stratified(
    decided: Indicators, count: int, rng: np.random.Generator
) -> tuple[Nodes, Nodes, list[int]]:
    """Draw `count` rows of (n, C) decisions, equally many from each stratum while it lasts.

    A node's stratum is its rarest predicted class. Each round takes one node of every stratum, so
    that an audit may stop anywhere. The order is new in each round, so that a row's place does not
    reveal its prediction.

    Returns:
        The drawn rows, the stratum of each, and the size of each stratum.
    """
    rarest_first = np.argsort(decided.sum(axis=0), kind="stable")
    indicators = np.column_stack([decided[:, rarest_first], np.ones(len(decided), bool)])
    _, strata, sizes = np.unique(indicators.argmax(axis=1), return_inverse=True, return_counts=True)
    grouped = np.lexsort((rng.random(len(strata)), strata))
    rounds = np.arange(len(strata)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rows = grouped[np.lexsort((rng.random(len(strata)), rounds))][:count]
    return rows, strata[rows], sizes.tolist()


def estimate_accuracy(nodes: Sequence[AuditedNode], sizes: Sequence[int]) -> Estimate | None:
    """Estimate the mean `node_f1`. `sizes` are the strata's, or empty for a simple sample."""
    scores: list[list[float]] = [[] for _ in sizes or [1]]
    for stratum, label, predicted in nodes:
        scores[stratum].append(node_f1(label, predicted))
    return estimate_mean(list(map(Stratum, sizes or [1], scores)))


def score_class(name: str, nodes: Sequence[AuditedNode], sizes: Sequence[int]) -> ClassAudit:
    """Estimate one class's precision and recall. `sizes` are as for `estimate_accuracy`."""
    positive: list[Stratum] = []  # the part of each stratum that was predicted as this class
    negative: list[Stratum] = []
    for number, size in enumerate(sizes or [1]):
        rows = [node for node in nodes if node.stratum == number]
        for strata, is_predicted in ((positive, True), (negative, False)):
            if scores := [name in r.label for r in rows if (name in r.predicted) == is_predicted]:
                strata.append(Stratum(size * len(scores) / len(rows), scores))
        negative += [] if rows else [Stratum(size, [])]
    hits = [name in node.predicted for node in nodes if name in node.label]
    simple_recall = clopper_pearson(sum(hits) / len(hits), len(hits)) if hits else None
    recall = estimate_recall(positive, negative) if sizes else simple_recall
    return ClassAudit(len(hits), estimate_mean(positive), recall)


def node_f1(label: Sequence[str], predicted: Sequence[str]) -> float:
    """Compute the F1 of one node's predicted classes, which is 1 or 0 in a single-label task."""
    total = len(label) + len(predicted)
    return 2 * len(set(label) & set(predicted)) / total if total else 1.0


def score_audit(state: ProjectState, batch: Batch) -> Audit:
    """Score the predictions that were stored with an audit against people's answers."""
    answers = state.audit_answers(question.node for question in batch.questions)
    asked = [
        (question, stratum)
        for question, stratum in zip(batch.questions, batch.strata or repeat(0), strict=False)
        if question.node in answers or question.node in state.version.index
    ]
    done = list(takewhile(lambda row: row[0].node in answers, asked))
    scored = [
        AuditedNode(stratum, label, question.suggested or ())
        for question, stratum in done
        if (label := answers[question.node]) is not None
    ]
    waiting = sum(question.node not in answers for question, _ in asked)
    accuracy = estimate_accuracy(scored, batch.sizes)
    names = state.history.classes.names if scored else []
    return Audit(
        batch.labels,
        len(scored),
        accuracy=accuracy.value if accuracy else None,
        low=accuracy.low if accuracy else None,
        high=accuracy.high if accuracy else None,
        skipped=len(done) - len(scored),
        waiting=waiting,
        unused=len(asked) - len(done) - waiting,
        stratified=bool(batch.sizes),
        classes={name: score_class(name, scored, batch.sizes) for name in names},
    )
