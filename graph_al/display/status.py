"""A project's status in sentences and small tables, for any front."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from graph_al.ingest.classes import written
from graph_al.project.reports.audit import Audit
from graph_al.project.reports.intervals import Estimate
from graph_al.project.reports.status import Status
from graph_al.utils.messages import counted

_STEPS_LISTED = 5
_ABOUT_WIDTH = 50


class Section(NamedTuple):
    """A sentence, and perhaps a table whose first row is its header."""

    text: str
    table: list[list[str]] | None = None


class Front(NamedTuple):
    """How a front names the library's `options` in a message, and how it advises two steps."""

    options: Callable[[str], str]
    first_step: str
    audit_step: str


def sections(status: Status, front: Front) -> Iterator[Section]:
    yield _counts(status)
    yield from (Section(front.options(warning)) for warning in status.warnings)
    if status.annotators:
        yield _team(status)
    if not status.steps:
        yield Section(front.first_step)
        return
    moves = [
        [step.source, f"{step.labels:,}", "" if step.moved is None else f"{step.moved:.1%}"]
        for step in status.steps[-_STEPS_LISTED:]
    ]
    yield Section(
        "The last batches:", [["added from", "labels in all", "predictions moved"], *moves]
    )
    yield Section(_outlook(status))
    yield from _audits(status, front)
    if status.doubts:
        rows = [
            [
                str(own.node),
                written((*own.given,)),
                written((*own.expected,)),
                f"{own.support:.0%}",
                _about(own.details.values()),
            ]
            for own in status.doubts
        ]
        header = ["node", "given", "model expects", "support", "about"]
        yield Section("The answers that the model doubts most, and its support:", [header, *rows])


def _team(status: Status) -> Section:
    rows = [
        [
            name + " (model)" * own.model,
            f"{own.answers:,}",
            "" if own.reliability is None else f"{own.reliability:.0%}",
            f"{own.waiting:,}",
        ]
        for name, own in status.annotators.items()
    ]
    text = "Annotators:"
    if sum(bool(own.answers) for own in status.annotators.values()) == 1:
        text = "Annotators (with nobody to compare, a reliability says little):"
    if met := status.agreement:
        alpha = "" if met.alpha is None else f" (Krippendorff's alpha {met.alpha:.2f})"
        text = f"Annotators agree in {met.share:.0%} on {counted(met.nodes, 'shared node')}{alpha}:"
    return Section(text, [["name", "answers", "reliability", "waiting"], *rows])


def _counts(status: Status) -> Section:
    wanted = status.labelled + status.skipped + status.open
    among = f" to label, of {status.nodes:,}" if wanted < status.nodes else ""
    header = ["class", "labels", "predicted (estimate)" if status.sampled else "predicted"]
    rows = [[name, f"{own.labels:,}", f"{own.predicted:,}"] for name, own in status.classes.items()]
    by_models = f" ({status.model_labelled:,} model-labelled)" * bool(status.model_labelled)
    is_predicted = status.labelled or any(own.predicted for own in status.classes.values())
    return Section(
        f"{counted(wanted, 'node')}{among}: {status.labelled:,} labelled{by_models}, "
        f"{status.skipped:,} skipped, {status.open:,} open.",
        [row[: 3 if is_predicted else 2] for row in (header, *rows)] if rows else None,
    )


def _outlook(status: Status) -> str:
    if not status.open:
        return "No node is left to label."
    need = f"Label at least {status.fewest_labels}."
    if status.labelled >= status.fewest_labels:
        need = "All labels so far are alike: if you know a node of another class, add it."
    point = "a point of macro-F1" if status.goal == "balanced" else "a point"
    return {
        "early": f"It is too early to judge whether more labels will pay. {need}",
        "likely": f"More labels are likely to pay: twice as many should gain {point} or more.",
        "unlikely": f"More labels are unlikely to pay: twice as many should gain under {point}.",
    }[status.outlook]


def _audits(status: Status, front: Front) -> Iterator[Section]:
    """The last one and, if that is smaller than an earlier one, the largest too."""
    scored = [audit for audit in status.audits if audit.scored]
    largest = max(reversed(scored), key=lambda audit: audit.scored, default=None)
    for audit in (own for own in scored if own is largest or own is scored[-1]):
        rows = [
            [name, f"{own.members:,}", _estimate(own.precision), _estimate(own.recall)]
            for name, own in audit.classes.items()
            if own.members or own.precision or status.classes[name].labels
        ]
        header = ["class", "in the audit", "precision", "recall"]
        yield Section(_accuracy(audit, status.multilabel), [header, *rows])
    lines = [] if scored else ["Accuracy is unknown: the chosen nodes are a biased sample."]
    if status.audits and (last := status.audits[-1]).waiting:
        rest = f", and the {last.unused} answered below the first gap do not count yet"
        lines.append(
            f"The last audit lacks {counted(last.waiting, 'answer')}{rest * bool(last.unused)}."
        )
    elif not scored and status.open:
        lines.append(front.audit_step)
    if lines:
        yield Section(" ".join(lines))


def _accuracy(audit: Audit, multilabel: bool) -> str:
    measure = "Mean F1 of a node" if multilabel else "Accuracy"
    skipped = f", leaving out {audit.skipped} skipped" if audit.skipped else ""
    return (
        f"{measure}: {audit.accuracy:.0%} (95% interval {audit.low:.0%} to {audit.high:.0%}), "
        f"from {'a stratified' if audit.stratified else 'an'} audit of "
        f"{counted(audit.scored, 'random node')}{skipped}, for the predictions as they stood at "
        f"{counted(audit.labels, 'label')}."
    )


def _estimate(own: Estimate | None) -> str:
    return f"{own.value:.0%} ({own.low:.0%} to {own.high:.0%})" if own else "unknown"


def _about(cells: Iterable[str]) -> str:
    text = " ".join(", ".join(filter(None, cells)).split())
    return text if len(text) <= _ABOUT_WIDTH else f"{text[: _ABOUT_WIDTH - 3]}..."
