"""Estimates the accuracy from audits: random samples of the nodes that no person has answered.

Actively picked nodes are the hard ones, so their answers would give a biased estimate.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, zip_longest
from typing import NamedTuple

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.data.task import Indicators
from graph_al.ingest.classes import Answer
from graph_al.project.history import StoredAudit
from graph_al.project.reports.audit_scope import Cause, find_changes_since, identify_predictions
from graph_al.project.reports.class_quality import Quality, compute_f1, score_classes
from graph_al.project.reports.intervals import (
    Estimate,
    Stratum,
    clopper_pearson,
    estimate_mean,
    estimate_recall,
)
from graph_al.project.state import ProjectState
from graph_al.project.storage.node_index import NodeKey


@dataclass(frozen=True)
class ClassAudit:
    """Holds an audit's results for one class.

    Attributes:
        members: how many of the scored nodes belong to the class.
        precision, recall: the estimates, or None where no scored node bears on one.
        quality: their F1 and the class that it is confused with, or None likewise.
    """

    members: int
    precision: Estimate | None
    recall: Estimate | None
    quality: Quality | None = None


@dataclass(frozen=True)
class Audit:
    """Reports how good the predictions were for the nodes that were open when an audit was drawn.

    Audits that were drawn from the same predictions are pooled into one.

    Attributes:
        labels: the number of labelled nodes at that time.
        scored: the number of nodes that count. Only the rows above the first unanswered one do,
            because people leave the hard ones blank.
        accuracy, low, high: the share of right predictions, or in a multi-label project the nodes'
            mean F1, and its 95% interval. They are None while no node counts.
        skipped, waiting, unused: how many rows were skipped, lack an answer, or were answered
            below the first unanswered one. Nothing is waiting in an audit that was ended.
        stratified: whether it drew equally many nodes of each predicted class.
        classes: the precision and the recall, by class.
        current: whether it describes today's predictions, but for people's later answers.
        changed: why it is not current: "graph", "classes", "classifier", "goal", "programs" (their
            answers) or "labels" (some that the predictions rested on were undone).
        answers_since: how many answers people have given since the draw, beside the scored ones.
        annotators, waiting_for: for whom it was drawn, and who of them has rows left to answer. ""
            stands for no name.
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
    current: bool = True
    changed: list[Cause] = field(default_factory=list)
    answers_since: int = 0
    annotators: list[str] = field(default_factory=list)
    waiting_for: list[str] = field(default_factory=list)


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


def _score_classes(
    names: Sequence[str], nodes: Sequence[AuditedNode], sizes: Sequence[int]
) -> dict[str, ClassAudit]:
    """Score each class. Its F1 is that of its precision and recall, which weigh the strata."""
    scores = {name: score_class(name, nodes, sizes) for name in names if nodes}
    for name, quality in score_classes((node.label, node.predicted) for node in nodes).items():
        if score := scores.get(name):
            f1 = compute_f1(score.precision, score.recall)
            scores[name] = replace(score, quality=replace(quality, f1=f1))
    return scores


def node_f1(label: Sequence[str], predicted: Sequence[str]) -> float:
    """Compute the F1 of one node's predicted classes, which is 1 or 0 in a single-label task."""
    total = len(label) + len(predicted)
    return 2 * len(set(label) & set(predicted)) / total if total else 1.0


def score_audits(state: ProjectState) -> list[Audit]:
    """Score the predictions that were stored with each audit, pooled and oldest first."""
    history, pools = state.history, dict[Hashable, list[StoredAudit]]()
    for audit in history.audits:
        pools.setdefault(identify_predictions(history, audit), []).append(audit)
    return [
        _score_pool(state, part) for pool in pools.values() for part in _split_pool(state, pool)
    ]


def find_answered(state: ProjectState, audit: StoredAudit) -> set[NodeKey]:
    """Return the nodes of an audit that a person answered or skipped before it was ended."""
    history, end = state.history, audit.ended_after
    votes = history.votes if end is None else history.votes_until(end)
    return {q.node for q in history.batches[audit.batch].questions if q.node in votes}


def _find_strata(state: ProjectState, pool: list[StoredAudit]) -> dict[Answer, int]:
    """Return the stratum of each prediction that a stratified audit among these has drawn."""
    batches = (state.history.batches[audit.batch] for audit in pool)
    return {q.suggested: s for b in batches for q, s in zip(b.questions, b.strata, strict=False)}


def _split_pool(state: ProjectState, pool: list[StoredAudit]) -> list[list[StoredAudit]]:
    """Part plain audits from stratified ones, unless each of their nodes has a known stratum."""
    batches, strata = state.history.batches, _find_strata(state, pool)
    plain = [audit for audit in pool if not batches[audit.batch].sizes]
    is_known = all(q.suggested in strata for a in plain for q in batches[a.batch].questions)
    if not strata or is_known:
        return [pool]
    return [plain, [audit for audit in pool if audit not in plain]]


def _score_pool(state: ProjectState, pool: list[StoredAudit]) -> Audit:
    """Score audits of the same predictions as one sample, in which a node counts once."""
    history, strata = state.history, _find_strata(state, pool)
    batches = [history.batches[audit.batch] for audit in pool]
    done: dict[NodeKey, tuple[int, Answer]] = {}
    answered: set[NodeKey] = set()
    for audit, batch in zip(pool, batches, strict=True):
        in_time = find_answered(state, audit)
        answered |= in_time
        for (node, suggested, *_), stratum in zip_longest(batch.questions, batch.strata):
            if node in in_time:
                done[node] = strata.get(suggested, 0) if stratum is None else stratum, suggested
            elif node in state.version.index:
                break
    scored = {
        node: AuditedNode(stratum, label, suggested or ())
        for node, (stratum, suggested) in done.items()
        if (label := state.label_of(node)) is not None
    }
    waiting = [[question.node for _, question in state.waiting_questions(a)] for a in pool]
    later = (
        (vote.node, vote.annotator)
        for number, votes in history.people_votes.items()
        for vote in (votes if number > batches[0].after else ())
        if vote.answer is not None and vote.node not in scored
    )
    nodes, sizes = [*scored.values()], max((batch.sizes for batch in batches), key=len)
    accuracy, changed = estimate_accuracy(nodes, sizes), find_changes_since(history, pool[0])
    return Audit(
        batches[0].labels,
        len(scored),
        accuracy=accuracy.value if accuracy else None,
        low=accuracy.low if accuracy else None,
        high=accuracy.high if accuracy else None,
        skipped=len(done) - len(scored),
        waiting=len(set().union(*waiting)),
        unused=len(answered) - len(done),
        stratified=bool(sizes),
        classes=_score_classes(history.classes.names, nodes, sizes),
        current=not changed,
        changed=changed,
        answers_since=len({*later}),
        annotators=[*dict.fromkeys(batch.annotator for batch in batches)],
        waiting_for=[*dict.fromkeys(b.annotator for b in compress(batches, waiting))],
    )
