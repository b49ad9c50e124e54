"""Defines `Status`, the report of a project's progress, and its parts."""

from dataclasses import dataclass, field
from typing import Any, Literal

from graph_al.project.reports.audit import Audit
from graph_al.project.reports.class_quality import ClassCount, ClassRanking
from graph_al.project.reports.diagnostics import CurvePoint, Outlook
from graph_al.project.team.agreement import Agreement


@dataclass(frozen=True)
class NextStep:
    """Names the one thing to do next.

    Attributes:
        action: "label" more, "audit", "review" the disputes, "find" members of a class, or "stop".
        reason: a key for the rule of `choose_next_step` that applied.
        count: the nodes to label, audit or review, if known; for "find", the class's labels.
        name: the class to find, or the annotator whose audit is unfinished.
    """

    action: Literal["label", "audit", "review", "find", "stop"]
    reason: str
    count: int = 0
    name: str = ""


@dataclass(frozen=True)
class Annotator:
    """Summarises one annotator's work.

    Attributes:
        answers: the number of their current votes, without skips.
        reliability: their estimated share of right answers, or None if there is no estimate yet.
            A program's is its accuracy, or mean F1, on the nodes that people have labelled too.
        waiting: the number of nodes that are reserved for them.
        model: whether the annotator is a program.
        checked: how many of a program's answers are for nodes that people have labelled too.
    """

    answers: int
    reliability: float | None = None
    waiting: int = 0
    model: bool = False
    checked: int = 0


@dataclass(frozen=True)
class Step:
    """Describes the effect of one addition of answers.

    Attributes:
        source: where the answers came from.
        labels: the total number of labels after it.
        moved: the share of the predictions that it changed, or None if there were none to compare.
    """

    source: str
    labels: int
    moved: float | None


@dataclass(frozen=True)
class Doubt:
    """Describes a label that the model contradicts when it is left out of the fit.

    Attributes:
        node, details: the node's id, and its values in the user's columns.
        given, expected: the label, and the leave-one-out prediction.
        support: the label's leave-one-out probability.
    """

    node: Any
    given: list[str]
    expected: list[str]
    support: float
    details: dict[str, str]


@dataclass(frozen=True)
class Status:
    """Reports a project's progress.

    Attributes:
        nodes, edges: the size of the whole simple graph.
        labelled, skipped, open: how many targets people have labelled, have skipped, and have not
            voted on. A node that only programs answered is open.
        absent: how many answered nodes have left the graph or its targets. Their votes count again
            if they return.
        classes: each class's counts and quality. `sampled` says whether `predicted` is an estimate.
        outlook: whether twice the labels should gain a percentage point: "likely" or "unlikely". It
            is "early" until there are `fewest_labels` chosen labels, and two that differ.
        labels_needed: how many more chosen labels that takes. An audit's labels are not chosen.
        annotators: the named annotators, by name.
        audits, steps: the audits and people's last additions, oldest first.
        audit: the one that gives today's accuracy: the last that is current and has a score.
        warnings: sentences for the user.
        doubts: the labels that are most probably wrong, worst first.
        goal: "accuracy", or "balanced" if the point to gain is one of macro-F1.
        agreement: the agreement among people, once two have answered the same node.
        disputed: how many nodes have conflicting votes of people.
        model_labelled: how many nodes `predict` gives a program's answer; an estimate if `sampled`.
        ranking: the classes, the weakest first.
        next_step: what the project's owner should do next.
        curve: the model's own estimate of its accuracy by number of labels, if it was asked for.
    """

    nodes: int
    edges: int
    labelled: int
    skipped: int
    open: int
    absent: int
    multilabel: bool
    classes: dict[str, ClassCount]
    fewest_labels: int
    annotators: dict[str, Annotator]
    audits: list[Audit]
    warnings: list[str]
    sampled: bool = False
    outlook: Outlook = "early"
    steps: list[Step] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    goal: str = "accuracy"
    agreement: Agreement | None = None
    disputed: int = 0
    model_labelled: int = 0
    labels_needed: int = 0
    audit: Audit | None = None
    ranking: ClassRanking = ClassRanking([], None)  # noqa: RUF009
    next_step: NextStep = NextStep("label", "first")
    curve: list[CurvePoint] = field(default_factory=list)

    @property
    def has_predictions(self) -> bool:
        """Return whether there is a label, or a prediction from hints or a program's answers."""
        return bool(self.labelled) or any(row.predicted for row in self.classes.values())
