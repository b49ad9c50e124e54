"""Describe a project's status in sentences and small tables, for any interface."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from graph_al.ingest.classes import format_answer
from graph_al.project import Audit, Estimate, Status
from graph_al.utils.messages import format_count

_MAX_STEPS = 5
_MAX_DETAILS_WIDTH = 50


class Paragraph(NamedTuple):
    """A paragraph of the status has a text, and may have a table whose first row is its header."""

    text: str
    table: list[list[str]] | None = None


class Wording(NamedTuple):
    """A wording holds the phrases that differ between the terminal and the browser.

    Attributes:
        format_options: rewrites the options that a library message names in backticks.
        no_answers_advice: what to say while no node has an answer.
        audit_advice: how to start an audit.
    """

    format_options: Callable[[str], str]
    no_answers_advice: str
    audit_advice: str


def describe_status(status: Status, wording: Wording) -> Iterator[Paragraph]:
    """Yield the paragraphs of a status report, in reading order.

    Args:
        status: from `Project.status`.
        wording: the phrases of the interface that will show the report.
    """
    yield _describe_counts(status)
    yield from (Paragraph(wording.format_options(warning)) for warning in status.warnings)
    if status.annotators:
        yield _describe_annotators(status)
    if not status.steps:
        yield Paragraph(wording.no_answers_advice)
        return
    moves = [
        [step.source, f"{step.labels:,}", "" if step.moved is None else f"{step.moved:.1%}"]
        for step in status.steps[-_MAX_STEPS:]
    ]
    header = ["added from", "labels in all", "predictions moved"]
    yield Paragraph("The last batches:", [header, *moves])
    yield Paragraph(_describe_outlook(status))
    yield from _describe_audits(status, wording)
    if status.doubts:
        rows = [
            [
                str(doubt.node),
                format_answer((*doubt.given,)),
                format_answer((*doubt.expected,)),
                f"{doubt.support:.0%}",
                _summarise_details(doubt.details.values()),
            ]
            for doubt in status.doubts
        ]
        header = ["node", "given", "model expects", "support", "about"]
        yield Paragraph("The answers that the model doubts most, and its support:", [header, *rows])


def _describe_annotators(status: Status) -> Paragraph:
    """Describe the annotators' agreement, and each one's answers and reliability."""
    rows = [
        [
            name + " (model)" * annotator.model,
            f"{annotator.answers:,}",
            "" if annotator.reliability is None else f"{annotator.reliability:.0%}",
            f"{annotator.waiting:,}",
        ]
        for name, annotator in status.annotators.items()
    ]
    text = "Annotators:"
    if sum(bool(annotator.answers) for annotator in status.annotators.values()) == 1:
        text = "Annotators (with nobody to compare, a reliability says little):"
    if agreement := status.agreement:
        alpha = "" if agreement.alpha is None else f" (Krippendorff's alpha {agreement.alpha:.2f})"
        shared = format_count(agreement.nodes, "shared node")
        text = f"Annotators agree in {agreement.share:.0%} on {shared}{alpha}:"
    return Paragraph(text, [["name", "answers", "reliability", "waiting"], *rows])


def _describe_counts(status: Status) -> Paragraph:
    """Count the labelled, skipped and open nodes, and each class's labels and predictions."""
    targets = status.labelled + status.skipped + status.open
    among = f" to label, of {status.nodes:,}" if targets < status.nodes else ""
    header = ["class", "labels", "predicted (estimate)" if status.sampled else "predicted"]
    rows = [[name, f"{row.labels:,}", f"{row.predicted:,}"] for name, row in status.classes.items()]
    by_models = f" ({status.model_labelled:,} model-labelled)" * bool(status.model_labelled)
    is_predicted = status.labelled or any(row.predicted for row in status.classes.values())
    return Paragraph(
        f"{format_count(targets, 'node')}{among}: {status.labelled:,} labelled{by_models}, "
        f"{status.skipped:,} skipped, {status.open:,} open.",
        [row[: 3 if is_predicted else 2] for row in (header, *rows)] if rows else None,
    )


def _describe_outlook(status: Status) -> str:
    """Say whether more labels are likely to help."""
    if not status.open:
        return "No node is left to label."
    advice = f"Label at least {status.fewest_labels}."
    if status.labelled >= status.fewest_labels:
        advice = "All labels so far are the same: if you know a node of another class, add it."
    point = "a point of macro-F1" if status.goal == "balanced" else "a point"
    return {
        "early": f"It is too early to judge whether more labels will help. {advice}",
        "likely": f"More labels are likely to help: twice as many should gain {point} or more.",
        "unlikely": f"More labels are unlikely to help: twice as many should gain under {point}.",
    }[status.outlook]


def _describe_audits(status: Status, wording: Wording) -> Iterator[Paragraph]:
    """Describe the last audit, the largest if that is another, and any that is unfinished."""
    scored = [audit for audit in status.audits if audit.scored]
    largest = max(reversed(scored), key=lambda audit: audit.scored, default=None)
    for audit in (audit for audit in scored if audit is largest or audit is scored[-1]):
        rows = [
            [name, f"{scores.members:,}", *map(_format_estimate, (scores.precision, scores.recall))]
            for name, scores in audit.classes.items()
            if scores.members or scores.precision or status.classes[name].labels
        ]
        header = ["class", "in the audit", "precision", "recall"]
        yield Paragraph(_describe_accuracy(audit, status.multilabel), [header, *rows])
    lines = [] if scored else ["Accuracy is unknown: the chosen nodes are a biased sample."]
    if status.audits and (last := status.audits[-1]).waiting:
        rest = f", and the {last.unused} answered below the first gap do not count yet"
        lines.append(
            "The last audit lacks "
            f"{format_count(last.waiting, 'answer')}{rest * bool(last.unused)}."
        )
    elif not scored and status.open:
        lines.append(wording.audit_advice)
    if lines:
        yield Paragraph(" ".join(lines))


def _describe_accuracy(audit: Audit, multilabel: bool) -> str:
    measure = "Mean F1 of a node" if multilabel else "Accuracy"
    skipped = f", leaving out {audit.skipped} skipped" if audit.skipped else ""
    return (
        f"{measure}: {audit.accuracy:.0%} (95% interval {audit.low:.0%} to {audit.high:.0%}), "
        f"from {'a stratified' if audit.stratified else 'an'} audit of "
        f"{format_count(audit.scored, 'random node')}{skipped}, for the predictions as they stood "
        f"at {format_count(audit.labels, 'label')}."
    )


def _format_estimate(estimate: Estimate | None) -> str:
    if not estimate:
        return "unknown"
    return f"{estimate.value:.0%} ({estimate.low:.0%} to {estimate.high:.0%})"


def _summarise_details(cells: Iterable[str]) -> str:
    """Join a node's cells into one short line."""
    text = " ".join(", ".join(filter(None, cells)).split())
    return text if len(text) <= _MAX_DETAILS_WIDTH else f"{text[: _MAX_DETAILS_WIDTH - 3]}..."
