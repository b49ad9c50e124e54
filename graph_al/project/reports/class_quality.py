"""Scores each class's predictions, from the chosen labels or an audit, and finds the weakest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from graph_al.project.reports.intervals import Estimate

MIN_LABELS = 3  # of a class, for an estimate from them
_MIN_AUDITED = 5  # nodes that have a class or were predicted as it, for an audit to rank it

# Each node's label, and the classes that were predicted for it.
Outcomes = Iterable[tuple[Sequence[str], Sequence[str]]]


@dataclass(frozen=True)
class Quality:
    """Scores the predictions of one class.

    Attributes:
        f1: the harmonic mean of the precision and the recall.
        nodes: how many of the scored nodes have the class, or were predicted as it.
        confused_with: the class that most often took its place, or whose place it took.
    """

    f1: float
    nodes: int
    confused_with: str | None


@dataclass(frozen=True)
class ClassCount:
    """Counts a class's nodes, and scores its predictions.

    Attributes:
        labels, predicted: how many nodes are labelled with it, and open nodes predicted as it.
        estimated: its quality if each chosen label is predicted from all other labels. That tends
            to be too low, as chosen nodes are the hard ones. It is None with too few labels.
        audited: its quality in `Status.audit`, or None if that has no node of it.
        searched: how many nodes were answered in searches for it.
    """

    labels: int
    predicted: int
    estimated: Quality | None = None
    audited: Quality | None = None
    searched: int = 0


@dataclass(frozen=True)
class ClassRanking:
    """Orders the classes from the weakest to the strongest.

    Attributes:
        names: all classes, the weakest first. Those without a score come last.
        basis: what ranks them: the "audit", the "estimate" from the chosen labels, or the number of
            "labels" while some class has too few. It is None if nothing does.
    """

    names: list[str]
    basis: Literal["audit", "estimate", "labels"] | None


def score_classes(outcomes: Outcomes) -> dict[str, Quality]:
    """Score every class that occurs in the labels or in the predictions."""
    hits, nodes = Counter[str](), Counter[str]()
    confusions = defaultdict[str, Counter[str]](Counter)
    for label, predicted in outcomes:
        hits.update({*label} & {*predicted})
        nodes.update({*label, *predicted})
        missed, added = sorted({*label} - {*predicted}), sorted({*predicted} - {*label})
        for true, mistaken in product(missed, added):
            confusions[true][mistaken] += 1
            confusions[mistaken][true] += 1
    return {
        name: Quality(
            2 * hits[name] / (hits[name] + count),
            count,
            max(confusions[name], key=confusions[name].__getitem__, default=None),
        )
        for name, count in nodes.items()
    }


def compute_f1(precision: Estimate | None, recall: Estimate | None) -> float:
    """Compute F1 from an audit's estimates. If either is missing, no prediction was right."""
    if not (precision and recall and precision.value + recall.value):
        return 0.0
    return 2 * precision.value * recall.value / (precision.value + recall.value)


def rank_classes(
    classes: Mapping[str, ClassCount], has_open_nodes: bool, use_audit: bool
) -> ClassRanking:
    """Rank the classes by one measure, since an estimate and an audit's score do not compare.

    The audit is preferred if it has met every class often enough, or if there is no estimate. While
    nodes are open, a class that has hardly any labels is the weakest.
    """
    audited = {name: row.audited for name, row in classes.items() if row.audited and use_audit}
    estimated = {name: row.estimated for name, row in classes.items() if row.estimated}
    by_labels = sorted(classes, key=lambda name: (classes[name].labels, classes[name].predicted))
    if not any(row.labels for row in classes.values()):
        return ClassRanking(by_labels, None)
    if has_open_nodes and classes[by_labels[0]].labels < MIN_LABELS:
        return ClassRanking(by_labels, "labels")
    labelled = [name for name in classes if classes[name].labels]
    is_covered = all(name in audited and audited[name].nodes >= _MIN_AUDITED for name in labelled)
    scores = audited if is_covered or not estimated else estimated
    if not scores:
        return ClassRanking(by_labels, None)
    names = sorted(by_labels, key=lambda name: scores[name].f1 if name in scores else 2)
    return ClassRanking(names, "audit" if scores is audited else "estimate")
