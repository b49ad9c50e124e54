"""A project's status in sentences and small tables, for the terminal and for the page."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tabulate import tabulate

from graph_al.ingest.classes import written
from graph_al.project.status import Status
from graph_al.wording import counted

_STEPS_LISTED = 5
_ABOUT_WIDTH = 50


class Section(NamedTuple):
    """A sentence, and perhaps a table whose first row is its header."""

    text: str
    table: list[list[str]] | None = None


def sections(status: Status) -> Iterator[Section]:
    yield _counts(status)
    yield from map(Section, status.warnings)
    if status.annotators:
        rows = [[name, f"{own.answers:,}"] for name, own in status.annotators.items()]
        yield Section("Annotators:", [["name", "answers"], *rows])
    if not status.steps:
        yield Section("Run next for the first nodes to label.")
        return
    moves = [
        [step.source, f"{step.labels:,}", "" if step.moved is None else f"{step.moved:.1%}"]
        for step in status.steps[-_STEPS_LISTED:]
    ]
    yield Section(
        "The last batches:", [["added from", "labels in all", "predictions moved"], *moves]
    )
    yield Section(_outlook(status))
    yield Section(_accuracy(status))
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


def as_text(parts: Iterable[Section]) -> str:
    blocks = []
    for text, table in parts:
        rows = [[own if own.isprintable() else repr(own) for own in row] for row in table or []]
        blocks.append(f"{text}\n{tabulate(rows, 'firstrow', disable_numparse=True)}".rstrip())
    return "\n\n".join(blocks)


def _counts(status: Status) -> Section:
    wanted = status.labelled + status.skipped + status.open
    among = f" to label, of {status.nodes:,}" if wanted < status.nodes else ""
    header = ["class", "labels", "predicted (estimate)" if status.sampled else "predicted"]
    rows = [[name, f"{own.labels:,}", f"{own.predicted:,}"] for name, own in status.classes.items()]
    return Section(
        f"{counted(wanted, 'node')}{among}: {status.labelled:,} labelled, "
        f"{status.skipped:,} skipped, {status.open:,} open.",
        [row[: 3 if status.labelled else 2] for row in (header, *rows)] if rows else None,
    )


def _outlook(status: Status) -> str:
    if not status.open:
        return "No node is left to label."
    need = f"Label at least {status.fewest_labels}."
    if status.labelled >= status.fewest_labels:
        need = "All labels so far are alike: if you know a node of another class, add it."
    return {
        "early": f"It is too early to judge whether more labels will pay. {need}",
        "likely": "More labels are likely to pay: twice as many should gain a point or more.",
        "unlikely": "More labels are unlikely to pay: twice as many should gain under a point.",
    }[status.outlook]


def _accuracy(status: Status) -> str:
    found, lines = status.audits, []
    if scored := [audit for audit in found if audit.scored]:
        audit = scored[-1]
        measure = "Mean F1 of a node" if status.multilabel else "Accuracy"
        skipped = f", leaving out {audit.skipped} skipped" if audit.skipped else ""
        lines.append(
            f"{measure}: {audit.accuracy:.0%} (95% interval {audit.low:.0%} to {audit.high:.0%}), "
            f"from an audit of {counted(audit.scored, 'random node')}{skipped}, for the "
            f"predictions as they stood at {counted(audit.labels, 'label')}."
        )
    else:
        lines.append("Accuracy is unknown: the chosen nodes are a biased sample.")
    if found and found[-1].waiting:
        unused = found[-1].unused
        rest = f", and the {unused} answered below the first gap do not count yet" if unused else ""
        lines.append(f"The last audit lacks {counted(found[-1].waiting, 'answer')}{rest}.")
    elif not scored and status.open:
        lines.append("To measure it, label a random batch: next --audit -n 50.")
    return " ".join(lines)


def _about(cells: Iterable[str]) -> str:
    text = " ".join(", ".join(filter(None, cells)).split())
    return text if len(text) <= _ABOUT_WIDTH else f"{text[: _ABOUT_WIDTH - 3]}..."
