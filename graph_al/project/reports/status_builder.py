"""Computes a project's `Status`."""

from collections import Counter
from dataclasses import replace
from itertools import zip_longest

from graph_al.annotations.votes import has_ruling, is_disputed, is_model_labelled, label_votes
from graph_al.project.history import BROWSER, Change
from graph_al.project.reports.audit import score_audit
from graph_al.project.reports.diagnostics import (
    MAX_COUNTED_NODES,
    ModelDiagnostics,
    Outlook,
    min_labels,
)
from graph_al.project.reports.status import Annotator, ClassCount, Doubt, Status, Step
from graph_al.project.reports.warnings import find_warnings
from graph_al.project.state import ProjectState, select_label_votes
from graph_al.project.team.agreement import compute_agreement
from graph_al.project.team.assignments import live_assignments

_MAX_DOUBTS = 5
_BROWSER_VOTES_PER_STEP = 20


def build_status(state: ProjectState, max_steps: int) -> Status:
    """Compute the status, with the effect of the last `max_steps` additions."""
    history, description = state.history, state.version.description
    names = history.classes.names
    labels = Counter(name for label in state.labels.values() for name in label)
    status = Status(
        nodes=description["nodes"],
        edges=description["edges"],
        labelled=len(state.labels),
        skipped=len(state.votes) - len(state.labels),
        open=state.open,
        absent=len(history.votes) - len(state.votes),
        multilabel=history.classes.multilabel,
        classes={name: ClassCount(labels[name], 0) for name in names},
        fewest_labels=min_labels(len(names)),
        annotators=_summarise_annotators(state),
        audits=[score_audit(state, batch) for batch in history.audits],
        warnings=[],
        goal=state.setting("goal"),
        agreement=compute_agreement(state),
        disputed=sum(map(is_disputed, state.votes.values())),
        model_labelled=sum(map(is_model_labelled, state.votes.values())),
    )
    if state.can_predict:
        diagnostics = ModelDiagnostics(state.model, state.label_votes, state.votes)
        predicted = zip(names, diagnostics.count_predicted(), strict=True)
        status = replace(
            status,
            classes={name: ClassCount(labels[name], count) for name, count in predicted},
            sampled=state.open > MAX_COUNTED_NODES,
            outlook=_compute_outlook(state, diagnostics),
            steps=_measure_steps(state, diagnostics, max_steps),
            doubts=_list_doubts(state, diagnostics),
        )
    return replace(status, warnings=list(find_warnings(status)))


def _summarise_annotators(state: ProjectState) -> dict[str, Annotator]:
    current = (vote for votes in state.history.votes.values() for vote in label_votes(votes))
    answers = Counter(vote.annotator for vote in current if vote.annotator)
    waiting = Counter(name for name, _ in live_assignments(state))
    is_program, estimates = state.history.is_program, state.reliabilities if answers else {}
    return {
        name: Annotator(
            answers[name], estimates.get(name), waiting[name], is_program.get(name, False)
        )
        for name in answers | waiting
    }


def _compute_outlook(state: ProjectState, diagnostics: ModelDiagnostics) -> Outlook:
    """Compute the outlook from the actively picked labels.

    An audit's random labels teach less, so they must not count as evidence against more labels.
    """
    keys = [question.node for batch in state.history.audits for question in batch.questions]
    audited = set(state.version.index.positions(keys)) & state.votes.keys()
    if not audited or not state.open:
        return diagnostics.outlook()
    picked = {node: votes for node, votes in state.label_votes.items() if node not in audited}
    outlook = ModelDiagnostics(state.model, picked, state.votes.keys() - audited).outlook()
    return "likely" if outlook == "early" and diagnostics.outlook() == "likely" else outlook


def _measure_steps(state: ProjectState, diagnostics: ModelDiagnostics, count: int) -> list[Step]:
    """Refit the model as of each of the last `count` steps, to see what each of them changed."""
    additions = [change for change in state.history.active_changes if change.votes]
    changes = _select_step_ends(additions)[-count - 1 :]
    past = (state.by_position(state.history.votes_until(change.number)) for change in changes)
    stages = list(map(select_label_votes, past))
    rows = zip(changes, stages, diagnostics.measure_churn(stages), strict=True)
    return [Step(change.source, len(votes), moved) for change, votes, moved in rows][-count:]


def _select_step_ends(changes: list[Change]) -> list[Change]:
    """Return the changes that end a step. The browser adds single votes, so those are grouped."""
    ends, size = [], 0
    for change, following in zip_longest(changes, changes[1:]):
        size += 1
        continues = following and change.source == following.source == BROWSER
        if not continues or size == _BROWSER_VOTES_PER_STEP:
            ends.append(change)
            size = 0
    return ends


def _list_doubts(state: ProjectState, diagnostics: ModelDiagnostics) -> list[Doubt]:
    """Describe the most suspect labels that no ruling has settled."""
    version, suspects = state.version, diagnostics.find_suspect_labels()
    worst = [s for s in suspects if not has_ruling(state.votes[s.node])][:_MAX_DOUBTS]
    details = version.details([suspect.node for suspect in worst])
    return [
        Doubt(version.to_user_id(version.index.name_at(node)), [*label], [*expected], support, row)
        for (node, label, expected, support), row in zip(worst, details, strict=True)
    ]
