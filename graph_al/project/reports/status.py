"""Where a project stands, and whether to go on."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from graph_al.project.history import BROWSER, Change
from graph_al.project.reports.audit import Audit, audits
from graph_al.project.reports.progress import COUNTED, Outlook, Progress, fewest_labels
from graph_al.project.reports.warnings import warnings_of
from graph_al.project.state import State, without_skips
from graph_al.project.team.agreement import Agreement, agreement_of
from graph_al.project.team.assignments import holds
from graph_al.project.votes import answered, is_disputed, is_model_labelled, is_ruled

_DOUBTS, _SITTING = 5, 20


@dataclass(frozen=True)
class ClassCount:
    labels: int
    predicted: int  # among the open nodes


@dataclass(frozen=True)
class Annotator:
    """`reliability` is the estimated share of right answers, or None while nothing is predicted.

    `waiting` counts the nodes that are held for them, and `model` says whether it is a program.
    """

    answers: int
    reliability: float | None = None
    waiting: int = 0
    model: bool = False


@dataclass(frozen=True)
class Step:
    """An addition, the labels in all after it, and the share of the predictions that it moved."""

    source: str
    labels: int
    moved: float | None


@dataclass(frozen=True)
class Doubt:
    """An answer that the model contradicts when it is held out, with its `support` for it."""

    node: Any
    given: list[str]
    expected: list[str]
    support: float
    details: dict[str, str]


@dataclass(frozen=True)
class Status:
    """All that a project knows of its progress.

    Attributes:
        nodes, edges: of the whole simple graph.
        labelled, skipped, open: the nodes to label, by their answers.
        absent: answered nodes that have left the graph or its targets. They count if they return.
        classes: the counts of each. `sampled` says whether the predicted ones are estimates.
        outlook: whether twice the labels should gain a point: "likely", "unlikely", or "early" to
            say. That takes `fewest_labels`, and two that differ.
        audits, steps: oldest first.
        doubts: the most doubtful answers first.
        goal: "accuracy", or "balanced" if the point to gain is one of macro-F1.
        agreement: among people, once two have answered one node.
        disputed, model_labelled: nodes whose answers differ; nodes that only programs labelled.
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


def status_of(state: State, most_steps: int) -> Status:
    history, graph = state.history, state.version.description
    names = history.classes.names
    labels = Counter(name for answer in state.labels.values() for name in answer)
    status = Status(
        nodes=graph["nodes"],
        edges=graph["edges"],
        labelled=len(state.labels),
        skipped=len(state.answers) - len(state.labels),
        open=state.open,
        absent=len(history.votes) - len(state.answers),
        multilabel=history.classes.multilabel,
        classes={name: ClassCount(labels[name], 0) for name in names},
        fewest_labels=fewest_labels(len(names)),
        annotators=_annotators(state),
        audits=audits(state),
        warnings=[],
        goal=state.goal,
        agreement=agreement_of(state),
        disputed=sum(map(is_disputed, state.votes.values())),
        model_labelled=sum(map(is_model_labelled, state.votes.values())),
    )
    if state.can_predict:
        progress = Progress(state.model, state.labels, state.answers)
        predicted = zip(names, progress.predicted_counts(), strict=True)
        status = replace(
            status,
            classes={name: ClassCount(labels[name], count) for name, count in predicted},
            sampled=state.open > COUNTED,
            outlook=_outlook(state, progress),
            steps=_steps(state, progress, most_steps),
            doubts=_doubts(state, progress),
        )
    return replace(status, warnings=list(warnings_of(status)))


def _annotators(state: State) -> dict[str, Annotator]:
    votes = [
        own for each in state.history.votes.values() for own in answered(each) if own.annotator
    ]
    answers = Counter(vote.annotator for vote in votes)
    waiting = Counter(name for name, _ in holds(state))
    programs = {name for name, is_one in state.history.is_program.items() if is_one}
    estimates = state.reliabilities if answers else {}
    return {
        name: Annotator(answers[name], estimates.get(name), waiting[name], name in programs)
        for name in answers | waiting
    }


def _outlook(state: State, progress: Progress) -> Outlook:
    """Random labels teach less than chosen ones, so those of audits must not speak against more."""
    keys = [own.node for batch in state.history.audits for own in batch.questions]
    audited = set(state.version.index.positions(keys)) & state.answers.keys()
    if not audited or not state.open:
        return progress.outlook()
    chosen = {node: label for node, label in state.labels.items() if node not in audited}
    outlook = Progress(state.model, chosen, state.answers.keys() - audited).outlook()
    return "likely" if outlook == "early" and progress.outlook() == "likely" else outlook


def _steps(state: State, progress: Progress, most: int) -> list[Step]:
    changes = _sittings([own for own in state.history.standing if own.votes])[-most - 1 :]
    past = (state.by_position(state.history.votes_until(own.number)) for own in changes)
    stages = [
        without_skips({node: state.answer_of(own) for node, own in votes.items()}) for votes in past
    ]
    rows = zip(changes, stages, progress.moves(stages), strict=True)
    return [Step(change.source, len(labels), moved) for change, labels, moved in rows][-most:]


def _sittings(changes: list[Change]) -> list[Change]:
    """The browser adds one answer at a time, so only some of its changes mark a step."""
    kept, since = [], 0
    for change, following in pairwise([*changes, None]):
        assert change is not None
        since += 1
        if (
            change.source != BROWSER
            or not following
            or following.source != BROWSER
            or since == _SITTING
        ):
            kept.append(change)
            since = 0
    return kept


def _doubts(state: State, progress: Progress) -> list[Doubt]:
    version = state.version
    found = [own for own in progress.doubts() if not is_ruled(state.votes[own.node])][:_DOUBTS]
    details = version.details([doubt.node for doubt in found])
    return [
        Doubt(version.typed(version.index.name_at(node)), [*given], [*expected], support, own)
        for (node, given, expected, support), own in zip(found, details, strict=True)
    ]
